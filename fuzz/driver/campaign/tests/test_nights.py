"""What a campaign says from one night to the next."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import TARGETS, campaign, configure, ids, load, states, wavefuzz


def entries():
    return sorted(Path("corpus").rglob("*.json"))


def test_a_finding_is_new_then_known_then_fixed_and_new_if_it_returns():
    configure("right", "skips")
    first = campaign(status=1)
    assert states(first) == [("skips", "new")]
    saved = entries()
    second = campaign("-j", 2, status=1)
    assert states(second) == [("skips", "known")]
    assert second["findings"][0]["conditions"] == first["findings"][0]["conditions"] == "n >= 6"
    assert ids(second) == ids(first)
    fixed = campaign(status=0, FIXED="1")
    assert (states(fixed), states(fixed, "absent")) == ([], [("skips", "fixed")])
    assert campaign(status=0, FIXED="1")["absent"] == []
    assert states(campaign(status=1)) == [("skips", "new")]
    assert entries() == saved


def test_the_corpus_is_replayed_though_no_time_is_left_to_find_it_again():
    configure("skips")
    campaign(status=1)
    assert states(json.loads(wavefuzz("campaign", "--runs", 0, "--json").stdout)) == [("skips", "known")]


def test_a_finding_keeps_its_id_when_its_line_moves_and_not_when_that_is_rewritten():
    source = Path(shutil.copy(TARGETS, "."))
    configure("overruns", source=source)
    (before,) = campaign(status=1)["findings"]
    decoy = "__global__ void decoy(float* out, int n) {\n  out[n] = 1;\n}\n"
    text = (
        source.read_text().replace("out[n] = 1;", "out[ n ] = 1;  // Why?").replace("__global__", decoy + "__global__")
    )
    source.write_text(text)
    (after,) = campaign(status=1)["findings"]
    assert after["location"] != before["location"]
    assert (after["id"], after["state"], len(entries())) == (before["id"], "known", 1)

    source.write_text(text.replace("out[ n ] = 1", "out[n] = 2"))
    report = campaign(status=1)
    assert (states(report), report["absent"]) == ([("overruns", "new")], [])
    assert any(f"{before['id']} is not fixed" in note["message"] for note in report["notes"])


def test_one_bug_on_two_devices_is_one_finding():
    configure("overruns", more='devices = ["sim:gfx942", "sim:gfx950"]')
    (finding,) = campaign(status=1)["findings"]
    assert finding["devices"] == ["sim:gfx942", "sim:gfx950"]


def test_a_flaky_finding_is_not_fixed_by_one_quiet_night():
    configure("flickers")
    assert states(campaign(status=1)) == [("flickers", "flaky")]
    assert states(campaign(status=1)) == [("flickers", "flaky")]
    for state in "flaky", "flaky", "fixed":
        assert states(campaign(status=0, FIXED="1"), "absent") == [("flickers", state)]


def test_only_findings_that_are_not_accepted_fail_the_run():
    configure("skips", "overruns")
    found = {finding["target"]: finding["id"] for finding in campaign(status=1)["findings"]}
    accept = '[[accept]]\nid = "{}"\nreason = "Never called so"\n'.format
    configure("skips", "overruns", more=accept(found["skips"].upper()))
    report = campaign(status=1)
    assert {each["target"]: each.get("accepted") for each in report["findings"]} == {
        "skips": "Never called so",
        "overruns": None,
    }
    configure("skips", "overruns", more=accept(found["skips"]) + accept(found["overruns"]) + accept("0" * 12))
    shutil.rmtree("corpus/.campaign")
    assert "000000000000 is accepted, but there is no such finding" in str(campaign(status=0)["notes"])
    wavefuzz("replay", "corpus", status=0)
    wavefuzz("replay", "corpus/skips", "--target", TARGETS, status=1)


def test_an_entry_that_cannot_run_is_named_and_its_finding_is_not_fixed():
    configure("skips")
    entry = campaign(status=1)["findings"][0]["entry"]
    narrow = campaign(status=3, NARROW="1")
    assert (narrow["absent"], narrow["errors"][0]["entry"]) == ([], entry)
    assert "outside the target's domain" in narrow["errors"][0]["message"]
    configure("right")
    assert "its target skips is not in the campaign" in campaign(status=3)["errors"][0]["message"]
    configure("skips")
    Path("corpus/skips/cut.json").write_text(Path(entry).read_text()[:50])
    report = campaign(status=2)
    assert states(report) == [("skips", "known")]
    assert report["errors"][0]["entry"].endswith("cut.json")


def test_kept_cases_are_run_first_and_do_not_pile_up():
    configure("right")

    def night(seed):
        wavefuzz("campaign", "--runs", 2000, "--seed", seed, "--out", "out", status=0)
        (file,) = Path("corpus").rglob("*.cases")
        timeline = load("out/report.json")["saved"]["results"][0]["timeline"]
        return len(file.read_text().splitlines()), timeline[-1]["discoveries"]

    kept, discoveries = night(1)
    assert discoveries > 10
    later_kept, later_discoveries = night(2)
    assert discoveries <= later_discoveries < 1.5 * discoveries
    assert later_kept <= kept + later_discoveries - discoveries

    (file,) = Path("corpus").rglob("*.cases")
    file.write_text("wavefuzz cases, format 1\nm=7 n=39 gone=1\n")
    Path("corpus/.campaign/right").rename("corpus/.campaign/skips")
    wavefuzz("fuzz", f"{TARGETS}:skips", "--runs", 1, "--coverage", "corpus/.campaign", status=1)


def test_state_of_a_later_format_is_named_and_left_alone():
    configure("skips")
    campaign(status=1)
    (history,) = Path("corpus").rglob("*.history")
    later = json.dumps(load(history) | {"format": 2})
    history.write_text(later)
    report = campaign(status=2)
    assert "has format 2" in report["errors"][0]["message"]
    assert (len(report["findings"]), history.read_text()) == (1, later)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tiem = 3", "1: there is no key 'tiem'"),
        ('\ntime = "1h"', "2: 'time' takes a number of seconds"),
        ("time = nan", "1: 'time' takes a number of seconds"),
        ('devices = ["gpu"]', "1: in 'devices'"),
        ('[accept]\nid = "0"', "1: 'accept' takes tables"),
        ('[[accept]]\nid = "0123456789ab"\nreason = " "', "3: an accepted finding needs 'reason'"),
        ('[[accept]]\nid = "race"\nreason = "r"', "2: 'id' takes a finding's 12 hex digits"),
        ("[slurm]\nshards = 1.5", "2: 'shards' takes a number"),
    ],
)
def test_a_config_mistake_names_the_file_the_line_and_the_key(text, message):
    configure("right", more=text)
    assert f"wavefuzz.toml:{message}" in wavefuzz("campaign", status=2).stderr
