"""What a report says of a phone, from the real adb and the simulated phone."""

from dataclasses import replace

import pytest

from biorig_adapters.android.base import PhoneAdapter
from biorig_drivers.android import dumpsys
from tests.adapters.android.bench import app, phone
from tests.report.helpers import draft, model_of, words_of
from tests.support.lab import attack, mated

pytestmark = pytest.mark.usefixtures("adb")


def items_of(lab):
    return model_of(draft(lab))["mobile"]["items"]


async def test_the_phone_tells_its_versions_and_the_journal_its_lockouts(lab):
    stated = {"model": "Simulated Pro", "os": "14, stock", "sensor": "Capacitive"}
    lab.write(attack(min_trials=2), bench=phone({"lockout_after": 2}), mobile=stated)
    await lab.run()
    items = model_of(files := draft(lab))["mobile"]["items"]
    assert {key: item["phone"] for key, item in items.items() if item["phone"]} == {
        "model": ["biorig simulator Simulated"],
        "os": ["Android 14 (API level 34)"],
        "build": ["biorig/simulated/simulated:14/1/1:user/release-keys"],
        "security_patch": ["2023-12-05"],
        "software": ["Android's own unlock, as in the build"],
        "sensor": ["fingerprint, id 4, class 3, service FingerprintProvider/default"],
    }
    assert [key for key, item in items.items() if item["differs"]] == ["model"]
    assert items["lockout"]["observed"][0] == "1 ATTEMPT began a lock-out."
    assert "The laboratory's record and the phone differ on: model." in words_of(files)


async def test_one_that_began_without_details_resumes(lab, monkeypatch):
    async def without_details(adapter, open_=PhoneAdapter.open):
        return replace(await open_(adapter), details={})

    lab.write(mated(min_trials=4), bench=phone())
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(PhoneAdapter, "open", without_details)
        assert (await lab.run_until(2)).state == "paused"
    assert "security_patch" not in items_of(lab)
    assert (await lab.run()).state == "finished"
    assert items_of(lab)["security_patch"]["phone"] == ["2023-12-05"]


async def test_an_app_on_a_fused_bench(lab):
    selfie = {key: value for key, value in app().items() if key != "simulator"}
    parts = {"face": selfie, "finger": {"adapter": "ef01"}}
    bench = {"adapter": "fused", "fusion": {"rule": "and"}, "parts": parts, "simulator": {"fta": 0}}
    await lab.write(mated(), bench=bench, mobile={"software": "1.2"}).run()
    items = items_of(lab)
    assert items["software"]["phone"] == ["com.example.verify 1.2 (7)"]
    assert not items["software"]["differs"]
    assert items["security_patch"]["phone"] == ["2023-12-05"]
    assert items["lockout"]["observed"] == ["No lock-out was seen."]


@pytest.mark.parametrize(
    ("dump", "words"),
    [
        ("Can't find service: biometric", "fingerprint"),
        (
            " ID(0), oemStrength: 255, updatedStrength: 15, modality 2, state: 3, cookie: 81\n"
            " ID(1), oemStrength: 15, updatedStrength: 15, modality 8, state: 0, cookie: 0\n"
            '{"service":"Fingerprint21","isUdfps":true,"isPowerbuttonFps":false,"prints":[]}',
            "fingerprint, id 0, class 2, under the display, service Fingerprint21",
        ),
    ],
)
def test_a_sensor_in_words(dump, words):
    assert dumpsys.sensor_in_words(dump, "fingerprint") == words
