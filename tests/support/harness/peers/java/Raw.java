import java.io.IOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.crypto.CipherParameters;
import org.bouncycastle.crypto.Signer;
import org.bouncycastle.crypto.params.*;
import org.bouncycastle.crypto.signers.*;
import org.bouncycastle.util.Encodable;
import org.bouncycastle.util.Pack;

/** Keys and signatures in the encodings of RFC 8554 and RFC 8391. */
final class Raw {
  /** Gives the public key, then a signature for each message. */
  static List<byte[]> sign(ParameterSet set, byte[] seed, List<byte[]> messages) throws Exception {
    // Seeded before its first use, this generator repeats itself.
    var random = SecureRandom.getInstance("SHA1PRNG");
    random.setSeed(seed);
    var pair = set.generate(random);
    var reply = new ArrayList<>(List.of(((Encodable) pair.getPublic()).getEncoded()));
    for (byte[] message : messages) {
      reply.add(fed(set.scheme(), true, pair.getPrivate(), message).generateSignature());
    }
    return reply;
  }

  static List<byte[]> signLms(ParameterSet set, byte[] seed, byte[] identifier, int index, byte[] message)
      throws Exception {
    var tree = set.levels()[0].getLMSigParam();
    var key = new LMSPrivateKeyParameters(
        tree, set.levels()[0].getLMOTSParam(), index, identifier, 1 << tree.getH(), seed);
    return List.of(key.getPublicKey().getEncoded(), fed("lms", true, key, message).generateSignature());
  }

  static boolean verify(String scheme, byte[] key, byte[] message, byte[] signature) throws IOException {
    return fed(scheme, false, publicKey(scheme, key), message).verifySignature(signature);
  }

  private static CipherParameters publicKey(String scheme, byte[] key) throws IOException {
    int code = Pack.bigEndianToInt(key, 0);
    return switch (scheme) {
      case "lms" -> LMSPublicKeyParameters.getInstance(key);
      case "hss" -> HSSPublicKeyParameters.getInstance(key);
      case "xmss" ->
          new XMSSPublicKeyParameters.Builder(XMSSParameters.lookupByOID(code)).withPublicKey(key).build();
      case "xmssmt" ->
          new XMSSMTPublicKeyParameters.Builder(XMSSMTParameters.lookupByOID(code)).withPublicKey(key).build();
      default -> throw new AssertionError("unknown scheme " + scheme);
    };
  }

  private static Signer fed(String scheme, boolean signing, CipherParameters key, byte[] message) {
    Signer signer = switch (scheme) {
      case "lms" -> new LMSSigner();
      case "hss" -> new HSSSigner();
      case "xmss" -> new XMSSSigner();
      case "xmssmt" -> new XMSSMTSigner();
      default -> throw new AssertionError("unknown scheme " + scheme);
    };
    signer.init(signing, key);
    signer.update(message, 0, message.length);
    return signer;
  }
}
