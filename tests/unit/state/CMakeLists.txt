hbsign_unit_tests(state SOURCES library_test.cpp LIBRARIES hbsign_state Threads::Threads)
