"""The driver on a real port, through the faults that others have reported."""

import pytest

from biorig_drivers.ef01.link import Code, Refused, Silence
from biorig_drivers.ef01.module import Module, Verification
from biorig_drivers.serial_port import LinkError, PortLost, SerialPort


def greeted(rig, timeout_s=2.0):
    module = rig.connect(timeout_s)
    module.greet()
    rig.present("S1")
    return module


@pytest.mark.parametrize("transport", ["pty", "socket"])
def test_enrol_verify_and_delete(bench, transport):
    rig = bench(transport=transport)
    module = greeted(rig)
    for buffer in (1, 2):
        assert module.capture()
        module.extract(buffer)
    module.merge()
    module.store(1, 300)
    assert module.occupied(1000) == {300}
    for subject, matches in (("S1", True), ("S2", False)):
        rig.present(subject, trial=2)
        assert module.load(2, 300)
        assert module.capture()
        module.extract(1)
        matched, score = Verification(module, 300).run()
        assert (matched, score >= 50) == (matches, matches)
    module.delete(300)
    assert not module.load(2, 300)


def test_a_module_that_is_still_booting(bench):
    assert bench(boot_s=0.5, model="zfm").connect().greet().capacity == 162


def test_a_wrong_password_and_a_wrong_address_name_their_cure(bench):
    with pytest.raises(LinkError, match="set `password`"):
        bench(password=7).connect().greet()
    with pytest.raises(LinkError, match=r"no EF01 module answers.*`address`"):
        bench(address=7).connect().greet(patience_s=0.2)


def test_product_info_only_where_there_is_any(bench):
    assert greeted(bench(model="r503")).product_info().model == "SIMULATED R503"
    assert greeted(bench(model="r307")).product_info() is None


def test_silence_is_named_as_such_and_spoils_the_link(bench):
    module = greeted(bench(faults={"silence": 1, "reply": 1}), timeout_s=0.2)
    with pytest.raises(Silence):
        module.capture()
    with pytest.raises(LinkError, match="an earlier exchange"):
        module.parameters()
    assert module.greet().capacity == 1000


def test_a_reply_with_a_gap_is_put_together_if_it_is_in_time(bench):
    assert greeted(bench(faults={"gap": 1, "reply": 1, "delay_s": 0.2})).capture()
    late = greeted(bench(faults={"gap": 1, "reply": 1, "delay_s": 0.6}), timeout_s=0.2)
    with pytest.raises(LinkError, match="broke off"):
        late.capture()
    assert late.greet().capacity == 1000


@pytest.mark.parametrize(
    ("model", "packet_bytes", "size"),
    [("r307", 128, (256, 288)), ("r307", 256, (256, 288)), ("r503", 32, (192, 192))],
)
def test_an_image_whatever_the_frame_size(bench, model, packet_bytes, size):
    images = []
    for framing in (packet_bytes, 64):
        module = greeted(bench(model=model, packet_bytes=framing))
        module.capture()
        images.append(module.image())
    assert images[0] == images[1]
    assert (*images[0][:2], len(images[0].pixels)) == (*size, size[0] * size[1])


@pytest.mark.parametrize("fault", ["corrupt", "cut"])
def test_a_spoilt_image_is_refused_and_the_link_recovers(bench, fault):
    module = greeted(bench(faults={fault: 1, "reply": 2}), timeout_s=0.5)
    module.capture()
    with pytest.raises(LinkError):
        module.image()
    module.greet()  # though the rest of the image is still on its way
    assert module.image().width == 256


def test_a_module_is_unready_after_a_parameter_is_set(bench, monkeypatch):
    module = greeted(bench(), timeout_s=0.2)
    module.set_parameter(6, 3)
    assert module.parameters().packet_bytes == 256
    monkeypatch.setattr("biorig_drivers.ef01.module.SETTLE_S", 0)
    module.set_parameter(6, 2)
    with pytest.raises(Silence):
        module.parameters()


def test_a_short_error_ack(bench):
    with pytest.raises(Refused) as refusal:
        greeted(bench(faults={"bad_packet": 1, "reply": 1})).compare()
    assert refusal.value.code == Code.BAD_PACKET


def test_an_echo_is_not_taken_for_a_reply(bench):
    with pytest.raises(LinkError, match="not the reply"):
        greeted(bench(faults={"echo": 1, "reply": 1})).capture()


@pytest.mark.parametrize("transport", ["pty", "socket"])
def test_unplugged_in_mid_frame(bench, transport):
    rig = bench(transport=transport, faults={"unplug": 1, "reply": 1})
    with pytest.raises(PortLost):
        greeted(rig).capture()
    assert rig.connect().greet().capacity == 1000


def test_a_second_opener_is_refused_and_disturbs_nothing(bench):
    rig = bench()
    module = greeted(rig)
    with pytest.raises(LinkError, match="is busy"):
        Module(SerialPort(rig.simulator.address, 57_600))
    assert module.capture()
