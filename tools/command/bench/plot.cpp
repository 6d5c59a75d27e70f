// A panel of time against size for each kernel, with both axes logarithmic.
#include "../table.h"
#include "bench.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <format>

namespace berth::command {
namespace {

constexpr double width = 400, height = 270, left = 60, top = 30, right = 20, bottom = 40, legend = 30;
constexpr size_t columns = 3;
constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"};
constexpr const char *automatic = "automatic";

// Each is log2 of the items and log10 of the seconds.
using Line = std::vector<std::pair<double, double>>;
using Panel = std::map<std::string, Line>;

// The names of kernels and devices are identifiers, so they need no escaping.
std::string text(double x, double y, const char *anchor, const std::string &content) {
  return std::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}'>{}</text>\n", x, y, anchor, content);
}

std::string stroke(const Line &points, const std::string &style) {
  std::string path;
  for (const auto &[x, y] : points) path += std::format("{:.1f},{:.1f} ", x, y);
  return std::format("<polyline points='{}' fill='none' {}/>\n", path, style);
}

std::string draw(const std::string &kernel, const Panel &panel, const std::map<std::string, std::string> &styles) {
  double least = INFINITY, most = -least;
  for (const auto &[name, line] : panel) {
    for (const auto &[items, seconds] : line) {
      least = std::min(least, std::floor(seconds));
      most = std::max(most, std::floor(seconds) + 1);
    }
  }
  const double first = std::floor(panel.at(automatic).front().first),
               last = std::max(std::ceil(panel.at(automatic).back().first), first + 1);
  const auto x = [&](double items) { return left + (items - first) / (last - first) * (width - left - right); };
  const auto y = [&](double seconds) { return top + (most - seconds) / (most - least) * (height - top - bottom); };
  std::string svg = text(width / 2, top - 10, "middle", kernel) + text(width / 2, height - 6, "middle", "items");
  for (auto decade = static_cast<int>(least); decade <= most; ++decade)
    svg += stroke({{left, y(decade)}, {width - right, y(decade)}}, "stroke='#ddd'") +
           text(left - 5, y(decade) + 4, "end", spell_seconds(std::pow(10, decade)));
  const int step = last - first > 12 ? 4 : 2;
  for (auto power = static_cast<int>(first); power <= last; power += step)
    svg += stroke({{x(power), top}, {x(power), height - bottom}}, "stroke='#ddd'") +
           text(x(power), height - bottom + 15, "middle", concat("2^", power));
  for (auto [name, line] : panel) {
    for (auto &[items, seconds] : line) std::tie(items, seconds) = std::pair(x(items), y(seconds));
    svg += stroke(line, styles.at(name));
  }
  return svg;
}

} // namespace

std::string plot(const Json &results) {
  std::map<std::string, Panel> panels;
  std::map<std::string, std::string> styles{{automatic, "stroke='black' stroke-width='5' stroke-dasharray='2 4'"}};
  for (const Json &result : results) {
    if (result.contains("reason")) continue;
    Json times = result["devices"];
    times[automatic] = result["seconds"];
    for (const auto &time : times.items()) {
      styles.try_emplace(time.key(),
                         std::format("stroke='{}' stroke-width='2'", colours[(styles.size() - 1) % colours.size()]));
      panels[result["kernel"]][time.key()].emplace_back(std::log2(result["items"].get<double>()),
                                                        std::log10(time.value().get<double>()));
    }
  }
  std::string svg;
  double x = left;
  for (const auto &[name, style] : styles) {
    svg += stroke({{x, legend / 2}, {x + 25, legend / 2}}, style) + text(x + 30, legend / 2 + 4, "start", name);
    x += 110;
  }
  size_t count = 0;
  for (const auto &[kernel, panel] : panels) {
    const size_t row = count / columns, column = count++ % columns;
    svg += std::format("<g transform='translate({},{})'>\n{}</g>\n", width * static_cast<double>(column),
                       legend + height * static_cast<double>(row), draw(kernel, panel, styles));
  }
  const size_t rows = (count + columns - 1) / columns;
  return std::format("<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
                     "font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
                     std::max(width * static_cast<double>(std::min(count, columns)), x),
                     legend + height * static_cast<double>(rows), svg);
}

} // namespace berth::command
