"""The machine's own battery, from sysfs. psutil would miss the axp288."""

from dataclasses import dataclass
from pathlib import Path

from device_app.hardware.sysfs import read_number, read_text


@dataclass(frozen=True)
class Battery:
    """Each reading is None when the driver cannot give it."""

    folder: Path

    def _milli(self, attribute: str) -> float | None:
        micro = read_number(self.folder / attribute)
        return None if micro is None else micro / 1000

    def _in_charge_units(self, charge_attribute: str, energy_attribute: str) -> float | None:
        """A driver gives mA and mAh, or else mW and mWh."""
        charge = self._milli(charge_attribute)
        if charge is not None:
            return charge
        energy, volts = self._milli(energy_attribute), self.volts()
        return energy / volts if energy is not None and volts else None

    def status(self) -> str | None:
        return read_text(self.folder / "status")

    def charging(self) -> bool:
        return self.status() == "Charging"

    def on_external_power(self) -> bool:
        return self.status() in ("Charging", "Full", "Not charging")

    def volts(self) -> float | None:
        millivolts = self._milli("voltage_now")
        return millivolts / 1000 if millivolts else None

    def current_ma(self) -> float | None:
        """Drivers disagree on the sign, so `status` gives the direction. Zero means no reading."""
        return abs(self._in_charge_units("current_now", "power_now") or 0) or None

    def full_mah(self) -> float | None:
        return self._in_charge_units("charge_full", "energy_full") or None

    def percent(self) -> int | None:
        percent = read_number(self.folder / "capacity")
        if percent is None:
            now_mah, full_mah = self._in_charge_units("charge_now", "energy_now"), self.full_mah()
            if now_mah is None or full_mah is None:
                return None
            percent = round(100 * now_mah / full_mah)
        return min(max(percent, 0), 100)


def find_battery(sysfs: Path) -> Battery | None:
    """The battery in use. One whose scope is "Device" belongs to a remote or a mouse."""
    batteries = [
        Battery(supply)
        for supply in sorted(sysfs.glob("class/power_supply/*"))
        if read_text(supply / "type") in ("Battery", None)
        and (supply / "status").exists()
        and read_text(supply / "scope") != "Device"
        and read_text(supply / "present") != "0"
    ]
    return min(batteries, key=lambda battery: battery.status() != "Discharging", default=None)
