// The SHA256XMSS engine: XMSS's keyed hashes (RFC 8391, Section 5.1) with the padding wired in and
// the first block of PRF stored. It passes the SHA256 engine's own operations through.
//
// The inputs must hold from `start` to `done`. Each block takes 65 cycles, with no gap between.
module hbs_sha256xmss (
    input  wire         clk,
    input  wire         reset,
    input  wire         start,
    input  wire [  3:0] op,
    input  wire [  2:0] domain,
    input  wire [255:0] key,
    input  wire [255:0] left,
    input  wire [255:0] right,
    input  wire [255:0] address,
    output wire         done,
    output wire [255:0] digest
);
  `include "hbs_commands.vh"

  localparam [255:0] PADDING_768 = {1'b1, 255'd768};
  localparam [511:0] PADDING_1024 = {1'b1, 511'd1024};

  reg [255:0] prefix;
  reg [1:0] started;  // Blocks of this operation given to the core so far.
  wire block_done;

  wire [1:0] blocks = op == OP_HASH1024 ? 2'd3 : op == OP_HASH768 ? 2'd2 : 2'd1;
  assign done = block_done && started == blocks;
  wire next_block = block_done && !done;

  wire keyed = op == OP_PREFIX || op == OP_HASH768 || op == OP_HASH1024;
  wire key_block = keyed && started == 2'd0;

  reg [511:0] block;
  always @(*) begin
    if (key_block) block = {253'd0, op == OP_PREFIX ? DOMAIN_PRF : domain, key};
    else if (op == OP_PRF) block = {address, PADDING_768};
    else if (op == OP_HASH768) block = {left, PADDING_768};
    else if (started == 2'd2) block = PADDING_1024;
    else block = {left, right};
  end

  hbs_sha256 sha256 (
      .clk(clk),
      .reset(reset),
      .start(start || next_block),
      .first(key_block || op == OP_FIRST),
      .state(op == OP_PRF ? prefix : op == OP_COMPRESS ? key : digest),
      .block(block),
      .done(block_done),
      .digest(digest)
  );

  always @(posedge clk) begin
    if (reset || done) started <= 2'd0;
    else if (start || next_block) started <= started + 2'd1;

    if (reset) prefix <= 256'd0;
    else if (done && op == OP_PREFIX) prefix <= digest;
  end
endmodule
