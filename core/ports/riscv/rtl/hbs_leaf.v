// The Leaf engine: one XMSS leaf from the seeds, for n = 32 and w = 16. It derives each chain's
// secret with PRF_keygen (SP 800-208, Section 7.2.1), walks it on the Chain engine, and folds the
// 67 ends in an L-tree (RFC 8391, Algorithm 8).
//
// The L-tree is folded as the ends arrive, so it needs a stack of 7 nodes rather than a memory of
// 67. The inputs must hold from `start` to `done`; the leaf is then the hash engine's digest.
module hbs_leaf (
    input  wire         clk,
    input  wire         reset,
    input  wire         start,
    input  wire [ 95:0] tree,         // Layer and tree address.
    input  wire [ 31:0] index,
    input  wire [255:0] secret_seed,
    input  wire [255:0] public_seed,  // Also the key of the stored prefix.
    output reg          done,

    output wire         walking,      // The Chain engine has the hash engine.
    output reg          chain_start,  // The value to start from is the hash engine's digest.
    output wire [191:0] chain_address,
    input  wire         chain_done,
    input  wire [255:0] chain_result,

    output reg          hash_start,
    output wire [  3:0] hash_op,
    output wire [  2:0] hash_domain,
    output wire [255:0] hash_key,
    output wire [255:0] hash_left,
    output wire [255:0] hash_right,
    output wire [255:0] hash_address,
    input  wire         hash_done,
    input  wire [255:0] hash_digest
);
  `include "hbs_commands.vh"

  localparam [6:0] LAST_CHAIN = 7'd66;
  localparam [2:0] ROOT_HEIGHT = 3'd7;
  localparam [31:0] TYPE_OTS = 32'd0, TYPE_LTREE = 32'd1;

  localparam [2:0] IDLE = 3'd0, SECRET = 3'd1, WALK = 3'd2, PLACE = 3'd3;
  localparam [2:0] KEY = 3'd4, MASK_LEFT = 3'd5, MASK_RIGHT = 3'd6, PARENT = 3'd7;
  reg [2:0] phase;

  reg [6:0] chain;
  reg [2:0] height;  // Of `right`, the newest node.
  reg [255:0] key, left, right;
  reg [255:0] waiting[0:6];  // At each height, a left child whose sibling is still to come.

  wire [6:0] position = chain >> height;
  wire [1:0] key_and_mask = phase == MASK_LEFT ? 2'd1 : phase == MASK_RIGHT ? 2'd2 : 2'd0;
  wire deriving = phase == SECRET;

  assign walking = phase == WALK;
  assign chain_address = {tree, TYPE_OTS, index, 25'd0, chain};

  assign hash_op = deriving || phase == PARENT ? OP_HASH1024 : OP_PRF;
  assign hash_domain = deriving ? DOMAIN_PRF_KEYGEN : DOMAIN_H;
  assign hash_key = deriving ? secret_seed : key;
  assign hash_left = deriving ? public_seed : left;
  assign hash_right = deriving ? {chain_address, 64'd0} : right;
  assign hash_address = {
    tree, TYPE_LTREE, index, 29'd0, height, 26'd0, position[6:1], 30'd0, key_and_mask
  };

  task hash_in(input [2:0] next);
    begin
      hash_start <= 1'b1;
      phase <= next;
    end
  endtask

  always @(posedge clk) begin
    done <= 1'b0;
    chain_start <= 1'b0;
    hash_start <= 1'b0;
    if (reset) phase <= IDLE;
    else
      case (phase)
        IDLE:
        if (start) begin
          chain <= 7'd0;
          hash_in(SECRET);
        end
        SECRET:
        if (hash_done) begin
          chain_start <= 1'b1;
          phase <= WALK;
        end
        WALK:
        if (chain_done) begin
          right <= chain_result;
          height <= 3'd0;
          phase <= PLACE;
        end
        PLACE:
        if (height == ROOT_HEIGHT) begin
          done <= 1'b1;
          phase <= IDLE;
        end else if (position[0]) begin
          left <= waiting[height];
          hash_in(KEY);
        end else if (chain == LAST_CHAIN) begin
          height <= height + 3'd1;  // The last node of an odd level moves up unchanged.
        end else begin
          waiting[height] <= right;
          chain <= chain + 7'd1;
          hash_in(SECRET);
        end
        // RAND_HASH: RFC 8391, Algorithm 7.
        KEY:
        if (hash_done) begin
          key <= hash_digest;
          hash_in(MASK_LEFT);
        end
        MASK_LEFT:
        if (hash_done) begin
          left <= left ^ hash_digest;
          hash_in(MASK_RIGHT);
        end
        MASK_RIGHT:
        if (hash_done) begin
          right <= right ^ hash_digest;
          hash_in(PARENT);
        end
        PARENT:
        if (hash_done) begin
          right <= hash_digest;
          height <= height + 3'd1;
          phase <= PLACE;
        end
      endcase
  end
endmodule
