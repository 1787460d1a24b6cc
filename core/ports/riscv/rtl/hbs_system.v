// A VexRiscv, 256 KiB of RAM, and an APB with the accelerator and a port for other peripherals.
//
//   0x00000000  RAM, where the processor starts
//   0x80000000  the accelerator (the processor does not cache the upper half)
//   0x80001000  the external port
module hbs_system #(
    parameter integer ENGINES = 4  // As in hbs_accelerator; 0 leaves it out.
) (
    input wire clk,
    input wire reset,

    output wire        psel,
    output reg         penable,
    output wire        pwrite,
    output wire [11:0] paddr,
    output wire [31:0] pwdata,
    input  wire [31:0] prdata,
    input  wire        pready
);
  localparam [2:0] INCREMENTING_BURST = 3'b010;

  wire fetch_cycle, fetch_strobe, fetch_ack, data_cycle, data_strobe, memory_ack;
  wire [2:0] fetch_type, data_type;
  wire [3:0] data_select;
  wire [31:0] fetch_word, memory_word;
  /* verilator lint_off UNUSEDSIGNAL */  // Each region repeats through its unused address bits.
  wire [29:0] fetch_address, data_address;
  /* verilator lint_on UNUSEDSIGNAL */

  // Wishbone to APB: a request's first cycle is the setup phase.
  wire data_request = data_cycle && data_strobe;
  wire on_apb = data_address[29];
  wire external = data_address[10];
  wire accelerator_ready;
  wire [31:0] accelerator_word;
  wire apb_ack = penable && (external ? pready : accelerator_ready);

  assign psel = data_request && on_apb && external;
  assign paddr = {data_address[9:0], 2'b00};
  always @(posedge clk) penable <= !reset && data_request && on_apb && !apb_ack;

  /* verilator lint_off PINCONNECTEMPTY */
  VexRiscv processor (
      .clk(clk),
      .reset(reset),
      .externalResetVector(32'd0),
      .timerInterrupt(1'b0),
      .softwareInterrupt(1'b0),
      .externalInterruptArray(32'd0),
      .iBusWishbone_CYC(fetch_cycle),
      .iBusWishbone_STB(fetch_strobe),
      .iBusWishbone_ACK(fetch_ack),
      .iBusWishbone_WE(),
      .iBusWishbone_ADR(fetch_address),
      .iBusWishbone_DAT_MISO(fetch_word),
      .iBusWishbone_DAT_MOSI(),
      .iBusWishbone_SEL(),
      .iBusWishbone_ERR(1'b0),
      .iBusWishbone_CTI(fetch_type),
      .iBusWishbone_BTE(),
      .dBusWishbone_CYC(data_cycle),
      .dBusWishbone_STB(data_strobe),
      .dBusWishbone_ACK(memory_ack || apb_ack),
      .dBusWishbone_WE(pwrite),
      .dBusWishbone_ADR(data_address),
      .dBusWishbone_DAT_MISO(!on_apb ? memory_word : external ? prdata : accelerator_word),
      .dBusWishbone_DAT_MOSI(pwdata),
      .dBusWishbone_SEL(data_select),
      .dBusWishbone_ERR(1'b0),  // This VexRiscv ignores it.
      .dBusWishbone_CTI(data_type),
      .dBusWishbone_BTE()
  );

  generate
    if (ENGINES > 0) begin : with_accelerator
      hbs_accelerator #(
          .ENGINES(ENGINES)
      ) accelerator (
          .clk(clk),
          .reset(reset),
          .psel(data_request && on_apb && !external),
          .penable(penable),
          .pwrite(pwrite),
          .paddr(paddr[8:0]),
          .pwdata(pwdata),
          .prdata(accelerator_word),
          .pready(accelerator_ready),
          .pslverr()
      );
    end else begin : without_accelerator
      assign accelerator_word = 32'd0;
      assign accelerator_ready = 1'b1;
    end
  endgenerate
  /* verilator lint_on PINCONNECTEMPTY */

  hbs_memory memory (
      .clk(clk),
      .reset(reset),
      .fetch_request(fetch_cycle && fetch_strobe),
      .fetch_burst(fetch_type == INCREMENTING_BURST),
      .fetch_address(fetch_address[15:0]),
      .fetch_ack(fetch_ack),
      .fetch_word(fetch_word),
      .data_request(data_request && !on_apb),
      .data_burst(data_type == INCREMENTING_BURST),
      .data_address(data_address[15:0]),
      .data_write(pwrite),
      .data_select(data_select),
      .data_in(pwdata),
      .data_ack(memory_ack),
      .data_out(memory_word)
  );
endmodule
