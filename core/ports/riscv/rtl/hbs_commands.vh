// Operations, as written to the COMMAND register and as passed between engines.
// Included inside a module. drivers/engines.h has the same numbers for C.

/* verilator lint_off UNUSEDPARAM */
// SHA256
localparam [3:0] OP_COMPRESS = 4'd1;  // One block, LEFT || RIGHT, from the state in KEY.
localparam [3:0] OP_FIRST = 4'd2;  // The same from SHA-256's initial state.
localparam [3:0] OP_NEXT = 4'd3;  // The same from the last result.
// SHA256XMSS
localparam [3:0] OP_PREFIX = 4'd4;  // Stores the state after toByte(3, 32) || KEY.
localparam [3:0] OP_PRF = 4'd5;  // PRF(stored key, ADDRESS).
localparam [3:0] OP_HASH768 = 4'd6;  // SHA-256(toByte(domain, 32) || KEY || LEFT).
localparam [3:0] OP_HASH1024 = 4'd7;  // SHA-256(toByte(domain, 32) || KEY || LEFT || RIGHT).
// Chain
localparam [3:0] OP_XMSS_CHAIN = 4'd8;
localparam [3:0] OP_LMS_CHAIN = 4'd9;
localparam [3:0] OP_LMS_CHAIN_192 = 4'd10;
// Leaf
localparam [3:0] OP_LEAF = 4'd11;

// RFC 8391, Section 5.1, and SP 800-208, Section 5.1.
localparam [2:0] DOMAIN_F = 3'd0;
localparam [2:0] DOMAIN_H = 3'd1;
localparam [2:0] DOMAIN_PRF = 3'd3;
localparam [2:0] DOMAIN_PRF_KEYGEN = 3'd4;
/* verilator lint_on UNUSEDPARAM */
