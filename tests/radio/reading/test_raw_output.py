import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError
from twin.radio.reading import read_fingerprints, read_recording

A, B, C = "02:00:00:00:00:0a", "02:00:00:00:00:0b", "02:00:00:00:00:0c"
TERSE_A, TERSE_B, TERSE_C = (address.upper().replace(":", "\\:") for address in (A, B, C))

IWLIST = f"""wlan0     Scan completed :
          Cell 01 - Address: {A.upper()}
                    Quality=55/70  Signal level=-55 dBm
                    ESSID:"Caf\\xC3\\xA9: 1"
          Cell 02 - Address: {B.upper()}
                    ESSID:"\\x00\\x00"
                    Quality=40/70  Signal level=-70 dBm
"""
IW = f"""BSS {A}(on wlan0) -- associated
\tsignal: -55.00 dBm
\tSSID: Caf\\xc3\\xa9: 1
\tBSS Load:
\t\t * station count: 2
BSS {B}(on wlan0)
\tsignal: -70.00 dBm
\tSSID:
\tSupported rates: 1.0*
"""
TERSE = f"""*:{TERSE_A}:Café\\: 1:Infra:6:130 Mbit/s:75:▂▄▆_:WPA2
 :{TERSE_B}::Infra:44:270 Mbit/s:50:▂▄__:
"""
TABLE = f"""IN-USE  BSSID              SSID     MODE   CHAN  RATE        SIGNAL  BARS  SECURITY
*       {A.upper()}  Café: 1  Infra  6     130 Mbit/s  75      ▂▄▆_  WPA2
        {B.upper()}  --       Infra  44    270 Mbit/s  50      ▂▄__  --
"""
OUTPUTS = {"iwlist": IWLIST, "iw": IW, "terse": TERSE, "table": TABLE}


@pytest.mark.parametrize("tool", OUTPUTS)
@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace(" ", "\xa0") + "\0" * 4096,  # as a power cut leaves it
        lambda text: f"Sat Jan 31 14:05:09 UTC 2026\npi@cart:~ $ ./scan\n{text}pi@cart:~ $ ",
    ],
)
def test_every_tool_gives_the_same_scan(scans_of, heard, tool, saved):
    scans = scans_of(saved(OUTPUTS[tool]))
    assert heard(scans) == [{A: -55, B: -70}]
    assert scans.ssids == ("Café: 1", None)


@pytest.mark.parametrize("tool", OUTPUTS)
def test_appended_scans_are_told_apart(scans_of, heard, tool):
    text = OUTPUTS[tool]
    with_newcomer = text.replace("0a", "0c").replace("0A", "0C")
    assert heard(scans_of(f"{text}{text}---\n{with_newcomer}")) == [{A: -55, B: -70}] * 2 + [{C: -55, B: -70}]


def test_a_scan_that_found_nothing_keeps_its_row(scans_of, recording_of, heard):
    text = f"{IWLIST}wlan0     No scan results\n\n{IWLIST}"
    assert heard(scans_of(text)) == [{A: -55, B: -70}, {}, {A: -55, B: -70}]
    assert [scan.time_s for scan in recording_of(text).scans] == [0, 1, 2]


def test_a_hidden_network_listed_twice_is_one_reading(scans_of, heard):
    scans = scans_of(f"{IW}BSS {B}(on wlan0)\n\tsignal: -72.00 dBm\n\tSSID: Stores\n")
    assert heard(scans) == [{A: -55, B: -71}]
    assert scans.ssids[1] == "Stores"


@pytest.mark.parametrize(
    ("line", "dbm"),
    [
        ("Quality:32/70  Signal level:-78 dBm  Noise level:-95 dBm", -78),
        ("Quality=32/70", -78),
        ("Quality=100/100  Signal level=50/100", -70),
        ("Quality=50/100  Signal level=0/100", -70),
        ("Quality:4  Signal level:188  Noise level:0", -68),
        ("Quality:3/5", -64),
    ],
)
def test_drivers_that_give_no_dbm_are_converted(scans_of, heard, line, dbm):
    assert heard(scans_of(f"  Cell 01 - Address: {A}\n    {line}\n")) == [{A: dbm}]


@given(st.integers(-100, -40))
def test_nmcli_percentages_give_back_the_dbm_they_were_made_from(scans_of, heard, dbm):
    percent = 100 - int(100 * (-40 - dbm) / 60)
    assert heard(scans_of(f"{TERSE_A}:Plant:2412 MHz:{percent}\n")) == [{A: dbm}]


@pytest.mark.parametrize(
    "text",
    [
        f"Plant:{TERSE_A}:75:6\nPlant:{TERSE_B}:50:44\n",
        f"6:75:{TERSE_A}:Plant\n44:50:{TERSE_B}:Plant\n{TERSE_C}",
        f"SSID      BSSID              SIGNAL\n工場工場  {A}  75\nPlant     {B}  50\n",
        f"\x1b[1mBSSID              CHAN  SEÑAL\x1b[0m\n\x1b[32m{A}  6     75\x1b[0m\n{B}  44    50\n",
    ],
)
def test_nmcli_fields_may_come_in_any_order(scans_of, heard, text):
    assert heard(scans_of(text)) == [{A: -55, B: -70}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("*  SSID   MODE   CHAN  SIGNAL\n   Plant  Infra  6     75\n", "has no addresses"),
        (TABLE.partition("\n")[2], "no header row"),
        (f"{TERSE_A}:Plant:6\n{TERSE_B}:Plant:11\n", "plainly the signal"),
        (f"{TERSE_A}:44:64\n", "plainly the signal"),
    ],
)
def test_an_nmcli_list_that_lacks_a_field_is_refused(scans_of, text, cause):
    with pytest.raises(InputError, match=f"survey.csv: .*{cause}"):
        scans_of(text)


@given(st.sampled_from(list(OUTPUTS.values())), st.integers(0, 400), st.integers(0, 30), st.text(max_size=4))
def test_damaged_output_is_read_or_refused(scans_of, text, start, length, junk):
    try:
        scans = scans_of(text[:start] + junk + text[start + length :])
    except InputError:
        return
    assert ((scans.rssi_dbm.data < 0) & (scans.rssi_dbm.data > -150)).all()


def test_real_output_of_all_three_tools(data, heard):
    scans = read_fingerprints(data / "radio/raw-scans")
    assert [len(scan) for scan in heard(scans)] == [2, 1, 2, 13]
    assert heard(scans)[0] == {"02:00:00:00:00:a3": -45, "02:00:00:00:00:a4": -70}
    assert scans.ssids[scans.transmitters.index("02:00:00:00:00:a6")] == "Office-invité"
    assert read_recording(data / "radio/raw-scans/nmcli.txt").scans[0].rssi_dbm["02:00:00:00:00:a8"] == -55
