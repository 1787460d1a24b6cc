// The Chain engine: steps `from` to `to` - 1 of one Winternitz chain, on a SHA256XMSS engine.
//
//   OP_XMSS_CHAIN     RFC 8391, Algorithm 2. `address` is ADRS up to its chain address.
//   OP_LMS_CHAIN      RFC 8554, Algorithm 4b. `address` starts with I || u32str(q) || u16str(i).
//   OP_LMS_CHAIN_192  The same for n = 24. Only the first 24 bytes of a value count.
//
// `start` samples `value` and `from`, which must not exceed `to`; the other inputs must hold until
// `done`. An XMSS step takes 263 cycles and an LMS step 66.
module hbs_chain (
    input  wire         clk,
    input  wire         reset,
    input  wire         start,
    input  wire [  3:0] op,
    input  wire [191:0] address,
    input  wire [255:0] value,
    input  wire [  7:0] from,
    input  wire [  7:0] to,
    output reg          done,
    output reg  [255:0] result,

    output reg          hash_start,
    output wire [  3:0] hash_op,
    output reg  [255:0] hash_key,
    output wire [255:0] hash_left,
    output wire [255:0] hash_right,
    output wire [255:0] hash_address,
    input  wire         hash_done,
    input  wire [255:0] hash_digest
);
  `include "hbs_commands.vh"

  localparam [1:0] IDLE = 2'd0, KEY = 2'd1, MASK = 2'd2, HASH = 2'd3;
  reg [1:0] phase;
  reg [7:0] step;

  wire xmss = op == OP_XMSS_CHAIN;

  // An LMS step is 23 + n bytes, so it fits one block with its padding.
  wire [511:0] lms_block = op == OP_LMS_CHAIN_192
      ? {address[191:16], step, result[255:64], 1'b1, 135'd376}
      : {address[191:16], step, result, 1'b1, 71'd440};

  assign hash_op = !xmss ? OP_FIRST : phase == HASH ? OP_HASH768 : OP_PRF;
  assign hash_left = xmss ? result : lms_block[511:256];
  assign hash_right = lms_block[255:0];
  assign hash_address = {address, 24'd0, step, 31'd0, phase == MASK};

  // Starts step `next`, or finishes if the chain ends there.
  task enter(input [7:0] next);
    begin
      step <= next;
      done <= next == to;
      hash_start <= next != to;
      phase <= next == to ? IDLE : xmss ? KEY : HASH;
    end
  endtask

  always @(posedge clk) begin
    done <= 1'b0;
    hash_start <= 1'b0;
    if (reset) begin
      phase <= IDLE;
      result <= 256'd0;
    end else if (start) begin
      result <= value;
      enter(from);
    end else if (hash_done) begin
      case (phase)
        KEY: begin
          hash_key <= hash_digest;
          hash_start <= 1'b1;
          phase <= MASK;
        end
        MASK: begin
          result <= result ^ hash_digest;
          hash_start <= 1'b1;
          phase <= HASH;
        end
        HASH: begin
          result <= hash_digest;
          enter(step + 8'd1);
        end
        IDLE: ;  // The hash was someone else's.
      endcase
    end
  end
endmodule
