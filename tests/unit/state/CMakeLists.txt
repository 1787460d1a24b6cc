hbsign_unit_tests(state SOURCES library_test.cpp standing_test.cpp LIBRARIES hbsign_state Threads::Threads)
