// Synchronous RAM with two Wishbone ports: one fetches instructions, one reads and writes data.
// A read waits one cycle, and a burst then gives a word each cycle. A write does not wait.
module hbs_memory #(
    parameter integer ADDRESS_BITS = 16  // Of a word.
) (
    input wire clk,
    input wire reset,

    input  wire                    fetch_request,
    input  wire                    fetch_burst,    // The next word follows this one.
    input  wire [ADDRESS_BITS-1:0] fetch_address,
    output reg                     fetch_ack,
    output reg  [            31:0] fetch_word,

    input  wire                    data_request,
    input  wire                    data_burst,
    input  wire [ADDRESS_BITS-1:0] data_address,
    input  wire                    data_write,
    input  wire [             3:0] data_select,
    input  wire [            31:0] data_in,
    output wire                    data_ack,
    output reg  [            31:0] data_out
);
  reg [31:0] words[0:(1<<ADDRESS_BITS)-1];
  reg read_ack;

  assign data_ack = read_ack || (data_request && data_write);

  // While one word is acknowledged, the next is being read.
  wire [ADDRESS_BITS-1:0] fetch_next = fetch_address + {{ADDRESS_BITS - 1{1'b0}}, fetch_ack};
  wire [ADDRESS_BITS-1:0] data_next = data_address + {{ADDRESS_BITS - 1{1'b0}}, read_ack};

  integer lane;
  always @(posedge clk) begin
    fetch_ack <= !reset && fetch_request && (fetch_burst || !fetch_ack);
    fetch_word <= words[fetch_next];

    read_ack <= !reset && data_request && !data_write && (data_burst || !read_ack);
    data_out <= words[data_next];
    for (lane = 0; lane < 4; lane = lane + 1)
      if (data_request && data_write && data_select[lane])
        words[data_next][8*lane+:8] <= data_in[8*lane+:8];
  end
endmodule
