add_library(
  hbsign_sign STATIC
  batches.cpp
  engine.cpp
  hashes.cpp
  hss.cpp
  node_cache.cpp
  parameters.cpp
  private_key.cpp
  resources.cpp
  search.cpp
  search_job.cpp
  set_names.cpp
  signed_message.cpp
  signer.cpp
  speed.cpp
  tree.cpp
  tuning_model.cpp
  verification.cpp
  xmss.cpp)
set_target_properties(hbsign_sign PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(hbsign_sign PUBLIC hbs_verify hbs_variants hbsign_kernels hbsign_support
                                  PRIVATE hbs_sign Threads::Threads)
