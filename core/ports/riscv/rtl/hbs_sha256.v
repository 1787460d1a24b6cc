// The SHA256 engine: the compression function of FIPS 180-4, Section 6.2.2, one round a cycle.
//
// `start` samples the inputs. `done` pulses 65 cycles later, and `digest` holds from then until
// the next `start`, which may come in the same cycle as `done`.
module hbs_sha256 (
    input  wire         clk,
    input  wire         reset,
    input  wire         start,
    input  wire         first,   // Start from the initial hash value instead of `state`.
    input  wire [255:0] state,
    input  wire [511:0] block,
    output reg          done,
    output wire [255:0] digest
);
  localparam [255:0] INITIAL =
      256'h6a09e667_bb67ae85_3c6ef372_a54ff53a_510e527f_9b05688c_1f83d9ab_5be0cd19;
  localparam [2047:0] K = {
    256'h428a2f98_71374491_b5c0fbcf_e9b5dba5_3956c25b_59f111f1_923f82a4_ab1c5ed5,
    256'hd807aa98_12835b01_243185be_550c7dc3_72be5d74_80deb1fe_9bdc06a7_c19bf174,
    256'he49b69c1_efbe4786_0fc19dc6_240ca1cc_2de92c6f_4a7484aa_5cb0a9dc_76f988da,
    256'h983e5152_a831c66d_b00327c8_bf597fc7_c6e00bf3_d5a79147_06ca6351_14292967,
    256'h27b70a85_2e1b2138_4d2c6dfc_53380d13_650a7354_766a0abb_81c2c92e_92722c85,
    256'ha2bfe8a1_a81a664b_c24b8b70_c76c51a3_d192e819_d6990624_f40e3585_106aa070,
    256'h19a4c116_1e376c08_2748774c_34b0bcb5_391c0cb3_4ed8aa4a_5b9cca4f_682e6ff3,
    256'h748f82ee_78a5636f_84c87814_8cc70208_90befffa_a4506ceb_bef9a3f7_c67178f2
  };

  function automatic [31:0] rotr(input [31:0] x, input integer n);
    rotr = (x >> n) | (x << (32 - n));
  endfunction

  reg running;
  reg [5:0] round;
  reg [255:0] chaining;
  reg [31:0] a, b, c, d, e, f, g, h;
  reg [511:0] window;  // W[round] in the top word, down to W[round + 15].

  wire [31:0] w0 = window[511:480];
  wire [31:0] w1 = window[479:448];
  wire [31:0] w9 = window[223:192];
  wire [31:0] w14 = window[63:32];
  wire [31:0] w16 = w0 + (rotr(w1, 7) ^ rotr(w1, 18) ^ (w1 >> 3))
                  + w9 + (rotr(w14, 17) ^ rotr(w14, 19) ^ (w14 >> 10));

  wire [31:0] k = K[{~round, 5'd0}+:32];
  wire [31:0] t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + (g ^ (e & (f ^ g))) + k + w0;
  wire [31:0] t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + (b ^ ((a ^ b) & (b ^ c)));

  // Not a register: the next block then starts a cycle sooner, and no round waits for this sum.
  assign digest = {
    chaining[255:224] + a, chaining[223:192] + b, chaining[191:160] + c, chaining[159:128] + d,
    chaining[127:96] + e, chaining[95:64] + f, chaining[63:32] + g, chaining[31:0] + h
  };

  wire [255:0] origin = first ? INITIAL : state;

  always @(posedge clk) begin
    done <= 1'b0;
    if (reset) begin
      running <= 1'b0;
      chaining <= 256'd0;
      {a, b, c, d, e, f, g, h} <= 256'd0;
      window <= 512'd0;
    end else if (start) begin
      running <= 1'b1;
      round <= 6'd0;
      chaining <= origin;
      {a, b, c, d, e, f, g, h} <= origin;
      window <= block;
    end else if (running) begin
      {a, b, c, d, e, f, g, h} <= {t1 + t2, a, b, c, d + t1, e, f, g};
      window <= {window[479:0], w16};
      round <= round + 6'd1;
      running <= round != 6'd63;
      done <= round == 6'd63;
    end
  end
endmodule
