hbsign_unit_tests(formats SOURCES tampering_test.cpp LIBRARIES hbsign_app)
