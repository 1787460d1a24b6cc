// The system in simulation, with standard input and output and a cycle counter on its external port.
//
//   +firmware=FILE  the contents of RAM, for $readmemh
//
// The port's registers are those of firmware/host.h.
module hbs_testbench #(
    parameter integer ENGINES = 4
) (
    input  wire       clk,
    output reg        stopped,
    output reg  [7:0] status
);
  localparam [11:0] STREAM = 12'h0, CYCLES = 12'h4, EXIT = 12'h8, FAULT = 12'hc;
  localparam [31:0] STDIN = 32'h8000_0000, STDOUT = 32'h8000_0001;

  reg [31:0] cycles = 32'd0;
  reg reset = 1'b1;
  reg [31:0] prdata;
  wire psel, penable, pwrite;
  wire [11:0] paddr;
  wire [31:0] pwdata;

  hbs_system #(
      .ENGINES(ENGINES)
  ) system (
      .clk(clk),
      .reset(reset),
      .psel(psel),
      .penable(penable),
      .pwrite(pwrite),
      .paddr(paddr),
      .pwdata(pwdata),
      .prdata(prdata),
      .pready(1'b1)
  );

  string firmware;
  initial begin
    stopped = 1'b0;
    if (!$value$plusargs("firmware=%s", firmware)) $fatal(1, "+firmware=FILE is missing");
    $readmemh(firmware, system.memory.words);
  end

  // Words travel as lines of hex. The end of the input ends the simulation.
  reg [31:0] received;
  always @(posedge clk) begin
    cycles <= cycles + 32'd1;
    if (cycles == 32'd7) reset <= 1'b0;
    if (psel && !penable) begin
      if (!pwrite && paddr == CYCLES) prdata <= cycles;
      if (!pwrite && paddr == STREAM) begin
        $fflush(STDOUT);
        if ($fscanf(STDIN, "%h", received) != 1) {stopped, status} <= {1'b1, 8'd0};
        prdata <= received;
      end
      if (pwrite && paddr == STREAM) $fdisplay(STDOUT, "%h", pwdata);
      if (pwrite && paddr == EXIT) {stopped, status} <= {1'b1, pwdata[7:0]};
    end
  end

  // A write to FAULT, kind << 24 | n, breaks the accelerator during the nth command from then, and
  // only that one.
  generate
    if (ENGINES > 0) begin : faults
      localparam [7:0] HANG = 8'd1, ERROR = 8'd2;
      reg [7:0] kind = 8'd0;
      reg [23:0] countdown = 24'd0;
      wire strikes = system.with_accelerator.accelerator.start && countdown == 24'd1;

      always @(posedge clk) begin
        if (psel && !penable && pwrite && paddr == FAULT) {kind, countdown} <= pwdata;
        else if (system.with_accelerator.accelerator.start && countdown != 24'd0)
          countdown <= countdown - 24'd1;

        if (strikes && kind == HANG) force system.with_accelerator.accelerator.done = 1'b0;
        else if (system.with_accelerator.accelerator.clear)
          release system.with_accelerator.accelerator.done;

        // As if a transfer had been refused.
        if (strikes && kind == ERROR) force system.with_accelerator.accelerator.pslverr = 1'b1;
        else release system.with_accelerator.accelerator.pslverr;
      end
    end
  endgenerate
endmodule
