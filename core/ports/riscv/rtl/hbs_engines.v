// The first ENGINES of SHA256, SHA256XMSS, Chain and Leaf. Each works through those before it, so
// there is one SHA-256 core whatever the number.
//
// The inputs must hold from `start` to `done`, and `op` for as long as `result` is read.
module hbs_engines #(
    parameter integer ENGINES = 4
) (
    input  wire         clk,
    input  wire         reset,
    input  wire         start,
    input  wire [  3:0] op,
    input  wire [255:0] key,
    input  wire [255:0] left,
    input  wire [255:0] right,
    /* verilator lint_off UNUSEDSIGNAL */  // Only the later engines take these.
    input  wire [255:0] address,
    input  wire [  2:0] domain,
    input  wire [  7:0] from,
    input  wire [  7:0] to,
    /* verilator lint_on UNUSEDSIGNAL */
    output wire         done,
    output wire [255:0] result
);
  `include "hbs_commands.vh"

  generate
    if (ENGINES == 1) begin : plain
      hbs_sha256 sha256 (
          .clk(clk),
          .reset(reset),
          .start(start),
          .first(op == OP_FIRST),
          .state(op == OP_COMPRESS ? key : result),
          .block({left, right}),
          .done(done),
          .digest(result)
      );
    end else begin : layered
      wire for_leaf = ENGINES >= 4 && op == OP_LEAF;
      wire for_chain = ENGINES >= 3 && op >= OP_XMSS_CHAIN && op <= OP_LMS_CHAIN_192;

      wire hash_done;
      wire [255:0] digest;

      // What Chain and Leaf ask of the engines below them. Left out, they ask nothing.
      wire chain_done, chain_hashes;
      wire [3:0] chain_op;
      wire [255:0] chain_result, chain_key, chain_left, chain_right, chain_address;
      wire leaf_done, leaf_hashes, leaf_walking;
      wire [3:0] leaf_op;
      wire [2:0] leaf_domain;
      wire [255:0] leaf_key, leaf_left, leaf_right, leaf_address;
      /* verilator lint_off UNUSEDSIGNAL */
      wire leaf_walks;
      wire [191:0] leaf_chain;
      /* verilator lint_on UNUSEDSIGNAL */

      wire by_chain = for_chain || (for_leaf && leaf_walking);

      hbs_sha256xmss sha256xmss (
          .clk(clk),
          .reset(reset),
          .start(by_chain ? chain_hashes : for_leaf ? leaf_hashes : start),
          .op(by_chain ? chain_op : for_leaf ? leaf_op : op),
          .domain(by_chain ? DOMAIN_F : for_leaf ? leaf_domain : domain),
          .key(by_chain ? chain_key : for_leaf ? leaf_key : key),
          .left(by_chain ? chain_left : for_leaf ? leaf_left : left),
          .right(by_chain ? chain_right : for_leaf ? leaf_right : right),
          .address(by_chain ? chain_address : for_leaf ? leaf_address : address),
          .done(hash_done),
          .digest(digest)
      );

      if (ENGINES >= 3) begin : with_chain
        hbs_chain chain (
            .clk(clk),
            .reset(reset),
            .start(for_leaf ? leaf_walks : start && for_chain),
            .op(for_leaf ? OP_XMSS_CHAIN : op),
            .address(for_leaf ? leaf_chain : address[255:64]),
            .value(for_leaf ? digest : left),
            .from(for_leaf ? 8'd0 : from),
            .to(for_leaf ? 8'd15 : to),
            .done(chain_done),
            .result(chain_result),
            .hash_start(chain_hashes),
            .hash_op(chain_op),
            .hash_key(chain_key),
            .hash_left(chain_left),
            .hash_right(chain_right),
            .hash_address(chain_address),
            .hash_done(hash_done),
            .hash_digest(digest)
        );
      end else begin : without_chain
        assign {chain_done, chain_hashes, chain_op} = 0;
        assign {chain_result, chain_key, chain_left, chain_right, chain_address} = 0;
      end

      if (ENGINES >= 4) begin : with_leaf
        hbs_leaf leaf (
            .clk(clk),
            .reset(reset),
            .start(start && for_leaf),
            .tree(address[255:160]),
            .index(address[127:96]),
            .secret_seed(key),
            .public_seed(left),
            .done(leaf_done),
            .walking(leaf_walking),
            .chain_start(leaf_walks),
            .chain_address(leaf_chain),
            .chain_done(chain_done),
            .chain_result(chain_result),
            .hash_start(leaf_hashes),
            .hash_op(leaf_op),
            .hash_domain(leaf_domain),
            .hash_key(leaf_key),
            .hash_left(leaf_left),
            .hash_right(leaf_right),
            .hash_address(leaf_address),
            .hash_done(hash_done),
            .hash_digest(digest)
        );
      end else begin : without_leaf
        assign {leaf_done, leaf_hashes, leaf_walking, leaf_walks, leaf_op, leaf_domain} = 0;
        assign {leaf_chain, leaf_key, leaf_left, leaf_right, leaf_address} = 0;
      end

      assign done = for_leaf ? leaf_done : for_chain ? chain_done : hash_done;
      assign result = for_chain ? chain_result : digest;
    end
  endgenerate
endmodule
