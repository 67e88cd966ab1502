#include "python/native/values.h"

#include <datetime.h>

#include <algorithm>
#include <chrono>
#include <climits>

namespace pinstripe::python {
namespace {

namespace py = pybind11;
using Kind = Value::Kind;

constexpr int64_t kMicrosecond = 1000;

// The names that the conversions use.
struct Library {
  // The GIL guards it, and not a static's lock, since an import lets go of the GIL.
  static const Library& Get() {
    static const Library* library = nullptr;
    if (library == nullptr) library = new Library;
    return *library;
  }

  py::module_ datetime = py::module_::import("datetime");
  const PyDateTime_CAPI* api = [] {
    PyDateTime_IMPORT;
    return PyDateTimeAPI;
  }();
  py::object timedelta = datetime.attr("timedelta");
  py::object utc = datetime.attr("timezone").attr("utc");
  py::object epoch = datetime.attr("datetime")(1970, 1, 1, 0, 0, 0, 0, utc);
  py::object first_day = epoch.attr("date")();
  py::object parse_json = py::module_::import("json").attr("loads");
};

py::object Integer(__int128 value) {
  const auto low = static_cast<int64_t>(value);
  if (low == value) return py::int_(low);
  return py::int_(static_cast<int64_t>(value >> 64)) << py::int_(64) |
         py::int_(static_cast<uint64_t>(value));
}

__int128 IntegerOf(const py::object& integer) {
  const py::object high = integer >> py::int_(64);
  if (high.attr("bit_length")().cast<int>() > 63) throw py::value_error("a parameter is too large");
  return __int128{high.cast<int64_t>()} << 64 | PyLong_AsUnsignedLongLongMask(integer.ptr());
}

py::object Duration(const Library& library, __int128 nanoseconds) {
  const __int128 microseconds = nanoseconds / kMicrosecond - (nanoseconds % kMicrosecond < 0);
  constexpr int64_t kPerSecond = 1'000'000;
  constexpr int64_t kPerDay = 86'400 * kPerSecond;
  const auto rest = static_cast<int64_t>(microseconds % kPerDay);
  const auto days =
      static_cast<int>(std::clamp<__int128>(microseconds / kPerDay, -INT_MAX / 2, INT_MAX / 2));
  PyObject* duration =
      library.api->Delta_FromDelta(days, static_cast<int>(rest / kPerSecond),
                                   static_cast<int>(rest % kPerSecond), 1, library.api->DeltaType);
  if (duration == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(duration);
}

py::object Timestamp(const Library& library, __int128 nanoseconds) {
  namespace chrono = std::chrono;
  if (nanoseconds < 0 || nanoseconds > INT64_MAX)
    return library.epoch + Duration(library, nanoseconds);
  const chrono::sys_time<chrono::microseconds> time(
      chrono::microseconds(static_cast<int64_t>(nanoseconds) / kMicrosecond));
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  const auto count = [](auto part) { return static_cast<int>(part.count()); };
  PyObject* timestamp = library.api->DateTime_FromDateAndTime(
      int{date.year()}, static_cast<int>(unsigned{date.month()}),
      static_cast<int>(unsigned{date.day()}), count(clock.hours()), count(clock.minutes()),
      count(clock.seconds()), count(clock.subseconds()), library.utc.ptr(),
      library.api->DateTimeType);
  if (timestamp == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(timestamp);
}

__int128 NanosecondsOf(const Library& library, const py::object& duration) {
  return IntegerOf(duration.attr("__floordiv__")(library.timedelta(0, 0, 1))) * kMicrosecond;
}

py::object ToPython(const Library& library, const Value& value) {
  switch (value.kind) {
    case Kind::kNull:
      return py::none();
    case Kind::kBool:
      return py::bool_(value.integer != 0);
    case Kind::kInteger:
      return Integer(value.integer);
    case Kind::kDouble:
      return py::float_(value.real);
    case Kind::kString:
    case Kind::kEnum:
      // A proto2 string may hold any bytes, and this way none is lost.
      return py::reinterpret_steal<py::object>(PyUnicode_DecodeUTF8(
          value.text.data(), static_cast<Py_ssize_t>(value.text.size()), "surrogateescape"));
    case Kind::kBytes:
      return py::bytes(value.text);
    case Kind::kTimestamp:
      return Timestamp(library, value.integer);
    case Kind::kDate:
      return library.first_day + Duration(library, value.integer);
    case Kind::kDuration:
      return Duration(library, value.integer);
    case Kind::kMessage:
      return library.parse_json(value.text);
    default:
      py::list items(value.items.size());
      for (size_t i = 0; i < value.items.size(); ++i) items[i] = ToPython(library, value.items[i]);
      return items;
  }
}

}  // namespace

void AppendRows(std::span<const Row> rows, py::list& to) {
  const Library& library = Library::Get();
  for (const Row& values : rows) {
    py::tuple row(values.size());
    bool has_containers = false;
    for (size_t column = 0; column < values.size(); ++column) {
      PyTuple_SET_ITEM(row.ptr(), column, ToPython(library, values[column]).release().ptr());
      has_containers |= values[column].kind == Kind::kMessage || values[column].kind == Kind::kList;
    }
    // It cannot be part of a cycle, and the collector would take long to find that out.
    if (!has_containers && !values.empty()) PyObject_GC_UnTrack(row.ptr());
    to.append(row);
  }
}

Value ValueFromPython(py::handle handle) {
  const auto object = py::reinterpret_borrow<py::object>(handle);
  if (object.is_none()) return {};
  if (py::isinstance<py::bool_>(object)) return {Kind::kBool, object.cast<bool>() ? 1 : 0};
  if (py::isinstance<py::float_>(object))
    return {.kind = Kind::kDouble, .real = object.cast<double>()};
  if (py::isinstance<py::str>(object)) return {.kind = Kind::kString, .text = py::str(object)};
  if (py::isinstance<py::bytes>(object))
    return {.kind = Kind::kBytes, .text = object.cast<std::string>()};
  if (PyIndex_Check(object.ptr()) != 0) return {Kind::kInteger, IntegerOf(py::int_(object))};
  if (py::isinstance<py::list>(object) || py::isinstance<py::tuple>(object)) {
    Value list{Kind::kList};
    for (const py::handle item : object) {
      if (py::isinstance<py::list>(item)) throw py::type_error("a parameter cannot nest lists");
      list.items.push_back(ValueFromPython(item));
    }
    return list;
  }
  const Library& library = Library::Get();
  if (py::isinstance(object, library.timedelta))
    return {Kind::kDuration, NanosecondsOf(library, object)};
  if (py::isinstance(object, library.datetime.attr("datetime"))) {
    const py::object aware = object.attr("tzinfo").is_none()
                                 ? object.attr("replace")(py::arg("tzinfo") = library.utc)
                                 : object;
    return {Kind::kTimestamp, NanosecondsOf(library, aware - library.epoch)};
  }
  if (py::isinstance(object, library.datetime.attr("date")))
    return {Kind::kDate, NanosecondsOf(library, object - library.first_day)};
  throw py::type_error(std::string("a parameter cannot be a ") + Py_TYPE(object.ptr())->tp_name);
}

}  // namespace pinstripe::python
