"""Units of measure: for each spelling, its dimension and its size in that dimension's base unit."""

from typing import NamedTuple


class Unit(NamedTuple):
    """`base = amount * factor + offset`. A factor of 0 marks a unit that converts to no other."""

    dimension: str
    name: str
    factor: float
    offset: float = 0.0


_DAY = 86400.0
# dimension: {spellings: factor}. A plural in -s is understood.
_TABLE: dict[str, dict[str, float]] = {
    "duration": {
        "ns,nanosecond": 1e-9, "μs,microsecond": 1e-6, "ms,millisecond,msec": 1e-3, "s,sec,second": 1,
        "min,minute": 60, "h,hr,hour": 3600, "d,day": _DAY, "wk,week": 7 * _DAY, "fortnight": 14 * _DAY,
        "mo,month": 30.4375 * _DAY, "yr,year": 365.25 * _DAY, "decade": 3652.5 * _DAY,
        "business day,working day,workday": _DAY, "calendar day": _DAY,
    },
    "length": {
        "nm,nanometer,nanometre": 1e-9, "μm,micron,micrometer,micrometre": 1e-6,
        "mm,millimeter,millimetre": 1e-3, "cm,centimeter,centimetre": 1e-2, "m,meter,metre": 1,
        "km,kilometer,kilometre": 1e3, "inch,inches": 0.0254, "ft,foot,feet": 0.3048, "yd,yard": 0.9144,
        "mi,mile": 1609.344,
    },
    "area": {
        "square meter,square metre,m2,sqm": 1, "square foot,square feet,sq ft,sqft": 0.09290304,
        "acre": 4046.8564, "hectare": 1e4, "square kilometer,square kilometre,km2": 1e6,
        "square mile": 2589988.1,
    },
    "mass": {
        "μg,mcg,ug,microgram": 1e-6, "mg,milligram": 1e-3, "g,gram": 1, "kg,kilo,kilogram": 1e3,
        "tonne,ton": 1e6, "oz,ounce": 28.349523, "lb,pound": 453.59237,
    },
    "volume": {
        "ml,milliliter,millilitre,cc": 1e-3, "cl,centiliter,centilitre": 1e-2, "l,liter,litre": 1,
        "tsp,teaspoon": 0.00492892, "tbsp,tablespoon": 0.01478676, "cup": 0.23658824,
        "fl oz,fluid ounce": 0.02957353, "pint": 0.47317647, "quart,qt": 0.94635295, "gal,gallon": 3.78541178,
    },
    "data": {
        "bit": 0.125, "byte": 1, "kb,kilobyte": 1e3, "mb,megabyte": 1e6, "gb,gig,gigabyte": 1e9,
        "tb,terabyte": 1e12,
        "pb,petabyte": 1e15, "kib,kibibyte": 2**10, "mib,mebibyte": 2**20, "gib,gibibyte": 2**30,
        "tib,tebibyte": 2**40,
    },
    "bandwidth": {"kbps,kbit,kilobit": 1e3, "mbps,mbit,megabit": 1e6, "gbps,gbit,gigabit": 1e9},
    "speed": {
        "km/h,kph,kmh,kilometers per hour,kilometres per hour": 1, "mph,miles per hour": 1.609344,
        "knot": 1.852,
    },
    "power": {
        "w,watt": 1, "kw,kilowatt": 1e3, "mw,megawatt": 1e6, "gw,gigawatt": 1e9, "hp,horsepower": 745.7,
    },
    "energy": {
        "wh,watt-hour,watt hour": 1, "kwh,kilowatt-hour,kilowatt hour": 1e3,
        "mwh,megawatt-hour": 1e6, "kcal,calorie": 1.163,
    },
    "voltage": {"mv,millivolt": 1e-3, "v,volt": 1, "kv,kilovolt": 1e3},
    "current": {"ma,milliamp": 1e-3, "amp,ampere": 1},
    "frequency": {"hz,hertz": 1, "khz,kilohertz": 1e3, "mhz,megahertz": 1e6, "ghz,gigahertz": 1e9},
    "pressure": {"kpa,kilopascal": 1, "psi": 6.894757, "bar": 100, "mmhg": 0.133322},
    "share": {"%,percent,per cent,pct": 1, "percentage point": 0, "basis point,bp": 0},
    "money": {
        "usd,dollar,us dollar,buck": 0, "eur,euro": 0, "gbp,pounds sterling,quid": 0, "jpy,yen": 0,
        "inr,rupee": 0, "chf,franc": 0, "cny,yuan": 0, "cad": 0, "aud": 0, "cent": 0, "pence": 0,
    },
}  # fmt: skip
_CELSIUS = Unit("temperature", "c", 1)
_FAHRENHEIT = Unit("temperature", "f", 5 / 9, -160 / 9)

UNITS: dict[str, Unit] = {
    spelling + plural: Unit(dimension, spellings.split(",")[0], factor)
    for plural in ("s", "")
    for dimension, units in _TABLE.items()
    for spellings, factor in units.items()
    for spelling in spellings.split(",")
    if len(spelling) > 1 or not plural
}
UNITS |= {
    f"{degrees}{scale}": unit
    for degrees in ("", "°", "° ", "degree ", "degrees ", "deg ")
    for scales, unit in ((("c", "celsius", "centigrade"), _CELSIUS), (("f", "fahrenheit"), _FAHRENHEIT))
    for scale in scales
}
CURRENCY_SIGNS = {
    sign: UNITS[name] for sign, name in zip("$€£¥₹", ("usd", "eur", "gbp", "jpy", "inr"), strict=True)
}
SUBUNITS = {("cent", "usd"), ("cent", "eur"), ("pence", "gbp")}
