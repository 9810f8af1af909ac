def test_the_crossroads_lasts_ten_minutes(crossroads):
    assert crossroads.end_s == 600
