hbsign_unit_tests(state SOURCES library_test.cpp log_test.cpp recovery_test.cpp sharing_test.cpp standing_test.cpp
                                witness_test.cpp LIBRARIES hbsign_state Threads::Threads)
