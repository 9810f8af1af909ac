from twin.radio.inbox import Inbox, Sighting
from twin.radio.names import snr_readings
from twin.radio.survey import Scan


def receive(inbox, *scans):
    return inbox.receive([Scan("cart", time_s, rssi_dbm) for time_s, rssi_dbm in scans], known=set("abcd"))


def test_single_readings_of_one_second_are_averaged_into_one_fingerprint():
    sightings = receive(Inbox(), (0.1, {"a": -50}), (0.2, {"b": -70}), (0.3, {"z": -9}), (0.9, {"a": -54}))
    assert sightings == [Sighting(0.9, {"a": -52, "b": -70}, 1.0, revises=False)]


def test_more_readings_of_the_same_second_revise_its_fingerprint():
    inbox = Inbox()
    receive(inbox, (0.1, {"a": -50}))
    assert receive(inbox, (0.5, {"b": -70})) == [Sighting(0.5, {"a": -50, "b": -70}, 1.0, revises=True)]


def test_a_slow_receivers_reading_stands_for_a_few_seconds():
    _, soon, later = receive(Inbox(), (0.5, {"a": -50}), (2.5, {"b": -70}), (5.5, {"b": -72}))
    assert soon == Sighting(2.5, {"a": -50, "b": -70}, 0.5, revises=False)
    assert later.rssi_dbm == {"b": -72}


def test_whole_scans_are_never_mixed():
    scans = [{"a": -50, "b": -60}, {"c": -70}, {"b": -61, "d": -80}, {"a": -55}]
    sightings = receive(Inbox(), *((0.1 * (number + 1), scan) for number, scan in enumerate(scans)))
    assert [sighting.rssi_dbm for sighting in sightings] == scans


def test_two_receivers_that_report_together_join_the_single_readings():
    singles = [(0.1, {"a": -50}), (0.2, {"b": -60}), (0.3, {"c": -70})]
    (sighting,) = receive(Inbox(), *singles, (0.4, {"a": -52, "d": -80}))
    assert sighting.rssi_dbm == {"a": -51, "b": -60, "c": -70, "d": -80}


def test_a_reading_that_arrives_a_little_late_still_counts():
    inbox = Inbox()
    receive(inbox, (10.5, {"a": -50}))
    assert receive(inbox, (9.8, {"b": -60})) == [Sighting(10.5, {"a": -50, "b": -60}, 1.0, revises=True)]
    assert receive(inbox, (2.0, {"c": -60})) == []


def test_readings_sent_twice_count_once():
    inbox, readings = Inbox(), [(0.1, {"a": -50}), (0.2, {"b": -60}), (0.3, {"a": -54})]
    receive(inbox, *readings)
    assert receive(inbox, *readings) == []


def test_a_repeated_scan_of_one_transmitter_is_no_news():
    assert len(receive(Inbox(), *((second, {"a": -50}) for second in range(30)))) == 1


def test_a_clock_set_back_is_noticed_among_readings_that_arrive_out_of_order():
    inbox = Inbox()
    receive(inbox, (5000.0, {"a": -50}))
    for second in range(3):
        receive(inbox, (second + 0.2, {"a": -60}))
        receive(inbox, (second + 0.1, {"b": -60}))
    assert inbox.time_s == 2.2


def test_snr_travels_with_whole_scans_and_single_readings():
    both = {"a": -50, "b": -60} | snr_readings({"a": 7, "b": 2})
    singles = [Scan("cart", 0.1, {"a": -50}, {"a": 7}), Scan("cart", 0.2, {"b": -60}, {"b": 2})]
    whole = Scan("cart", 0.3, {"a": -50, "b": -60}, {"a": 7, "b": 2})
    assert [sighting.rssi_dbm for sighting in Inbox().receive([*singles, whole], set(both))] == [both, both]
