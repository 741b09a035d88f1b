"""Batteries and gauges, on sysfs trees that behave as their drivers do."""

import json
import random
from types import SimpleNamespace

import pytest

from device_app.battery_watch import BatteryWatch
from device_app.bench_report import calibration_from
from device_app.calibration import Calibration, load_calibration
from device_app.charge import Meter, Sample
from device_app.draw import charge_figures
from device_app.errors import StateError
from device_app.hardware.battery import find_battery
from device_app.hardware.gauges import find_gauges

from .fakes import add_battery, wait_until, write_tree

AXP288 = "axp288_fuel_gauge"
CALIBRATION = Calibration(idle_ma=360, busy_core_ma=180)


def add_adc(sysfs, current_ma):
    folder = sysfs / "bus/iio/devices/iio:device0"
    return write_tree(folder, name="axp288_adc", in_current4_raw=current_ma)


def add_rapl(sysfs, energy_uj):
    folder = sysfs / "class/powercap/intel-rapl:0"
    return write_tree(folder, energy_uj=energy_uj, max_energy_range_uj=10_000_000)


def break_reads(attribute):
    attribute.unlink()
    attribute.mkdir()


def charge_of_a_second(sysfs, calibration=None):
    with Meter(sysfs) as meter:
        pass
    meter.join()
    meter.elapsed_s, meter.cpu_s = 1, 2
    return meter.press_charge(1, calibration)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now_s=0.0, monotonic=lambda: clock.now_s)
    monkeypatch.setattr("device_app.hardware.gauges.time", clock)
    return clock


def test_the_axp288_is_found_without_a_design_capacity_among_other_supplies(sysfs):
    add_battery(sysfs, "AC", type="Mains")
    add_battery(sysfs, "a-remote", scope="Device", capacity=3)
    add_battery(sysfs, AXP288, charge_now=1_000_000, charge_full=4_000_000)
    battery = find_battery(sysfs)
    assert (battery.percent(), battery.full_mah()) == (25, 4000)


@pytest.mark.parametrize(
    "attributes",
    [
        {"current_now": 720_000},
        {"current_now": -720_000},
        {"power_now": 7_200_000, "voltage_now": 10_000_000},
    ],
)
def test_current_of_either_sign_and_power_give_the_same_charge(sysfs, attributes):
    add_battery(sysfs, **attributes)
    assert charge_of_a_second(sysfs) == (pytest.approx(0.2), "lagging_gauge_current")


def test_the_live_adc_beats_the_calibration_which_beats_a_cached_reading(sysfs):
    add_battery(sysfs, AXP288, current_now=-36_000)
    assert charge_of_a_second(sysfs, CALIBRATION) == (pytest.approx(0.2), "cpu_time_estimate")
    add_adc(sysfs, 1080)
    assert charge_of_a_second(sysfs, CALIBRATION) == (pytest.approx(0.3), "adc_current")


def test_an_adc_that_gives_nothing_makes_way_for_the_gauge(sysfs):
    add_battery(sysfs, AXP288, current_now=-720_000)
    break_reads(add_adc(sysfs, 1) / "in_current4_raw")
    assert charge_of_a_second(sysfs) == (pytest.approx(0.2), "lagging_gauge_current")


def test_a_gauge_lags_only_work_that_is_shorter_than_its_refresh(sysfs):
    add_battery(sysfs, AXP288, current_now=-720_000)
    with Meter(sysfs) as meter:
        pass
    meter.join()
    for meter.elapsed_s, method in [(59, "lagging_gauge_current"), (61, "gauge_current")]:
        assert meter.method() == method


@pytest.mark.parametrize(("moves", "method"), [(1, "unknown"), (3, "charge_counter")])
def test_a_single_step_of_a_counter_is_not_a_measurement(sysfs, monkeypatch, moves, method):
    add_battery(sysfs, AXP288, charge_now=1_456_000)
    readings_ma = iter([5000] * moves)
    monkeypatch.setattr("device_app.hardware.gauges.COUNTER_REFRESH_S", 0.01)
    monkeypatch.setattr("device_app.hardware.gauges._rate", lambda *_: lambda: next(readings_ma, 0))
    with Meter(sysfs) as meter:
        wait_until(lambda: len(meter.samples) > 3)
    meter.join()
    assert meter.method() == method


@pytest.mark.parametrize("status", ["Charging", "Full", "Not charging"])
def test_on_the_charger_the_draw_is_unknown(sysfs, status):
    add_battery(sysfs, AXP288, status=status, current_now=900_000)
    add_adc(sysfs, 0)
    assert charge_of_a_second(sysfs, CALIBRATION) == (None, "not_on_battery")


def test_plugging_in_part_way_spoils_the_reading(sysfs):
    battery = add_battery(sysfs)
    add_adc(sysfs, 500)
    with Meter(sysfs) as meter:
        wait_until(lambda: meter.samples)
        write_tree(battery, status="Charging")
    meter.join()
    assert meter.press_charge(1, None) == (None, "not_on_battery")


@pytest.mark.parametrize(
    "attributes",
    [{}, {"current_now": 0}, {"current_now": "junk"}, {"power_now": 5}, {"charge_now": 1_456_000}],
)
def test_what_cannot_be_known_is_never_zero(sysfs, attributes):
    add_battery(sysfs, **attributes)
    assert charge_of_a_second(sysfs) == (None, "unknown")


def test_failed_reads_are_unknown_and_do_not_drag_the_mean_down(sysfs):
    battery = add_battery(sysfs, AXP288, current_now=-1, capacity=50)
    break_reads(battery / "current_now")
    break_reads(battery / "capacity")
    assert find_battery(sysfs).percent() is None
    assert charge_of_a_second(sysfs) == (None, "unknown")
    adc = add_adc(sysfs, 720)
    with Meter(sysfs) as meter:
        wait_until(lambda: meter.samples)
        break_reads(adc / "in_current4_raw")
    meter.join()
    assert meter.press_charge(1, None) == (pytest.approx(0.2), "adc_current")


def test_rapl_wraps_round_without_going_negative(sysfs, clock):
    add_rapl(sysfs, 9_000_000)
    [gauge] = find_gauges(sysfs, None)
    add_rapl(sysfs, 2_700_000)  # 3.7 joules later
    clock.now_s = 1
    assert (gauge.method, gauge.current_ma()) == ("rapl_processor_only", pytest.approx(1000))


def long_run(sysfs, clock, show, seconds=600):
    """Idles at 400 mA, then does 5 images a second at 1000 mA; the gauge caches for 60 s."""
    noise, charge_mah, meters = random.Random(0), 3000.0, []
    show(400, charge_mah)
    gauge = find_gauges(sysfs, find_battery(sysfs))[0]
    for true_ma in (400, 1000):
        samples = []
        for second in range(1, seconds + 1):
            clock.now_s += 1
            charge_mah -= true_ma / 3600
            if clock.now_s % 60 == 59:
                show(true_ma + noise.gauss(0, 20), charge_mah)
            samples.append(Sample(second, 1, gauge.current_ma()))
        meter = SimpleNamespace(gauge=gauge, samples=samples, elapsed_s=seconds)
        meter.method = lambda: gauge.method
        meters.append(meter)
    return charge_figures(*meters, images=5 * seconds, full_mah=4000) | {"busy_cores": 2}


@pytest.mark.parametrize("method", ["gauge_current", "charge_counter"])
def test_a_long_run_sees_through_caching_and_steps(sysfs, clock, method):
    def show(current_ma, charge_mah):
        add_battery(sysfs, AXP288, charge_now=int(charge_mah / 1.456) * 1456)
        if method == "gauge_current":
            add_battery(sysfs, AXP288, current_now=-round(current_ma) * 1000)

    figures = long_run(sysfs, clock, show)
    true_net_mah = 600 / 3600 / 5
    assert (figures["charge_method"], figures["long_enough"]) == (method, True)
    assert figures["charge_mah"] == pytest.approx(1000 / 3600 / 5, rel=0.02)
    error_mah = figures["net_charge_error_mah"]
    assert abs(figures["net_charge_mah"] - true_net_mah) < 3 * error_mah < 0.15 * true_net_mah
    assert figures["images_a_charge"] == pytest.approx(72_000, rel=0.02)
    assert figures["idle_hours_a_charge"] == pytest.approx(10, rel=0.05)
    assert calibration_from(figures).busy_core_ma == pytest.approx(300, rel=0.05)


def test_a_run_too_short_for_the_gauge_says_so_and_cannot_calibrate(sysfs, clock):
    def show(current_ma, _):
        add_battery(sysfs, AXP288, current_now=-round(current_ma) * 1000)

    figures = long_run(sysfs, clock, show, seconds=20)
    assert (figures["long_enough"], figures["net_charge_error_mah"]) == (False, None)
    assert figures["net_charge_mah"] is None
    with pytest.raises(StateError, match="so short a run"):
        calibration_from(figures)


def test_a_version_1_calibration_opens_and_a_newer_or_broken_one_is_refused(tmp_path):
    file = tmp_path / "calibration.json"
    assert load_calibration(tmp_path) is None
    file.write_text('{"version": 1, "idle_ma": 360, "busy_core_ma": 180}')
    assert load_calibration(tmp_path) == CALIBRATION
    for content, cause in [({"version": 2}, "newer"), ({"version": 1}, "again"), ([], "again")]:
        file.write_text(json.dumps(content))
        with pytest.raises(StateError, match=cause):
            load_calibration(tmp_path)


def test_each_low_level_is_announced_once_until_it_is_charged(sysfs):
    news = []
    watch = BatteryWatch(sysfs, [20, 10, 5], news.append)
    for percent in (50, 20, 21, 19, 4, 3, None, 15):
        add_battery(sysfs, capacity=percent or 3, status="Discharging" if percent else "Charging")
        watch.check()
    assert [notice.words.split()[2] for notice in news] == ["20", "4", "15"]
