// The engines as an APB3 peripheral with no wait states. docs/riscv.md describes the registers.
//
// A transfer that cannot be honoured changes nothing, raises PSLVERR and sets an error bit that
// only a write to CLEAR removes, so a processor that ignores bus errors still learns of it.
module hbs_accelerator #(
    parameter integer ENGINES = 4  // 1: SHA256. 2: and SHA256XMSS. 3: and Chain. 4: and Leaf.
) (
    input  wire        clk,
    input  wire        reset,    // Synchronous, active high.
    input  wire        psel,
    input  wire        penable,
    input  wire        pwrite,
    input  wire [ 8:0] paddr,
    input  wire [31:0] pwdata,
    output wire [31:0] prdata,
    output wire        pready,
    output wire        pslverr
);
  `include "hbs_commands.vh"

  // An address is {byte order, bank, word, 00}.
  localparam [2:0] CONTROL = 3'd0, RESULT = 3'd1, KEY = 3'd4, LEFT = 3'd5, RIGHT = 3'd6;
  localparam [2:0] ADDRESS = 3'd7;
  localparam [2:0] COMMAND = 3'd0, STATUS = 3'd1, CLEAR = 3'd2, IDENTITY = 3'd3;
  localparam [3:0] LAST_OP = ENGINES == 1 ? OP_NEXT
                           : ENGINES == 2 ? OP_HASH1024
                           : ENGINES == 3 ? OP_LMS_CHAIN_192 : OP_LEAF;

  wire as_bytes = paddr[8];
  wire [2:0] bank = paddr[7:5];
  wire [2:0] word = paddr[4:2];

  // SHA-256 reads words big-endian. Swapping here saves an RV32IM processor 10 instructions a word.
  function automatic [31:0] ordered(input [31:0] x);
    ordered = as_bytes ? {x[7:0], x[15:8], x[23:16], x[31:24]} : x;
  endfunction

  reg [255:0] key, left, right, address;
  reg [3:0] op;
  reg [2:0] domain;
  reg [7:0] from, to;
  reg start, busy, finished, failed, has_prefix;
  wire done;
  wire [255:0] result;

  wire [3:0] new_op = pwdata[3:0];
  wire [7:0] new_from = pwdata[15:8];
  wire [7:0] new_to = pwdata[23:16];
  wire needs_prefix = new_op == OP_PRF || new_op == OP_XMSS_CHAIN || new_op == OP_LEAF;
  wire runnable = new_op != 4'd0 && new_op <= LAST_OP && new_from <= new_to
               && (has_prefix || !needs_prefix) && (finished || new_op != OP_NEXT);

  wire control = bank == CONTROL && !as_bytes;
  wire to_command = control && word == COMMAND;
  wire to_clear = control && word == CLEAR;
  wire to_operand = bank >= KEY && (ENGINES > 1 || bank != ADDRESS);

  // Operands cannot be read back, nor a result before it is final: in Leaf both are secret.
  wire may_write = to_clear || (!busy && !failed && (to_operand || (to_command && runnable)));
  wire may_read = (control && (word == STATUS || word == IDENTITY))
               || (bank == RESULT && finished && !failed);
  wire allowed = paddr[1:0] == 2'd0 && (pwrite ? may_write : may_read);

  wire transfer = psel && penable;
  wire write = transfer && pwrite && allowed;
  wire clear = reset || (write && to_clear);

  assign pready = 1'b1;
  assign pslverr = transfer && !allowed;
  assign prdata = !may_read ? 32'd0
                : bank == RESULT ? ordered(result[{~word, 5'd0}+:32])
                : word == STATUS ? {29'd0, failed, finished, busy} : {"HBS", ENGINES[7:0]};

  always @(posedge clk) begin
    start <= 1'b0;
    if (clear) begin
      {busy, finished, failed, has_prefix} <= 4'd0;
      op <= 4'd0;
    end else begin
      if (pslverr) failed <= 1'b1;
      if (write && to_command) begin
        {to, from, domain, op} <= {new_to, new_from, pwdata[6:4], new_op};
        {start, busy, finished} <= 3'b110;
      end else if (done) begin
        {busy, finished} <= 2'b01;
        if (op == OP_PREFIX) has_prefix <= 1'b1;
      end
    end
  end

  genvar i;
  generate
    for (i = 0; i < 8; i = i + 1) begin : operand_word
      always @(posedge clk) begin
        if (clear) begin
          key[255-32*i-:32] <= 32'd0;
          left[255-32*i-:32] <= 32'd0;
          right[255-32*i-:32] <= 32'd0;
          address[255-32*i-:32] <= 32'd0;
        end else if (write && word == i) begin
          if (bank == KEY) key[255-32*i-:32] <= ordered(pwdata);
          if (bank == LEFT) left[255-32*i-:32] <= ordered(pwdata);
          if (bank == RIGHT) right[255-32*i-:32] <= ordered(pwdata);
          if (bank == ADDRESS) address[255-32*i-:32] <= ordered(pwdata);
        end
      end
    end
  endgenerate

  hbs_engines #(
      .ENGINES(ENGINES)
  ) engines (
      .clk(clk),
      .reset(clear),
      .start(start),
      .op(op),
      .key(key),
      .left(left),
      .right(right),
      .address(address),
      .domain(domain),
      .from(from),
      .to(to),
      .done(done),
      .result(result)
  );
endmodule
