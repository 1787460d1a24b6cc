/* What MCUboot's and Infineon's tools write in the unprotected area, besides hash-based signatures.
 * `hbsign verify` and hbsverify both read these rows: the type, its least and greatest size,
 * whether each signer may add one, and the algorithm if it is a signature. */
{HBS_TLV_KEY_HASH, 32, 32, true, ""},
{HBS_TLV_KEY_HASH, 48, 48, true, ""},
{HBS_TLV_KEY_HASH, 64, 64, true, ""},
{0x02, 32, 550, true, ""}, /* A public key. */
{HBS_TLV_SHA256, 32, 32, false, ""},
{0x11, 48, 48, false, ""}, /* SHA-384. */
{0x12, 64, 64, false, ""}, /* SHA-512. */
{0x20, 256, 256, true, "rsa"},
{0x21, 48, 64, true, "ecdsa"},
{0x22, 56, 139, true, "ecdsa"},
{0x23, 384, 384, true, "rsa"},
{0x24, 64, 64, true, "ed25519"},
{0x25, 1, 1, false, ""}, /* Ed25519 signs the bytes, and not their hash. */
{0x25, 512, 512, true, "rsa"},
{0x103, 2420, 2420, true, "ml-dsa"},
{0x104, 3309, 3309, true, "ml-dsa"},
{0x105, 4627, 4627, true, "ml-dsa"},
/* The key of an encrypted image, wrapped in various ways. */
{0x30, 256, 256, false, ""},
{0x31, 24, 40, false, ""},
{0x32, 113, 129, false, ""},
{0x33, 80, 96, false, ""},
{0x34, 112, 128, false, ""},
{0x102, 16, 48, false, ""},
