#include <unistd.h>

#include <fstream>
#include <graphonet/core/threads.hpp>
#include <sstream>
#include <support/catch.hpp>
#include <support/program.hpp>
#include <support/progress.hpp>
#include <support/statistics.hpp>

namespace graphonet::test::support_tests {

using namespace examples;
namespace fs = std::filesystem;

/// The files that `save` writes for `plot`, in a folder whose name would trouble a shell.
struct Saved {
  explicit Saved(const Plot& plot) {
    const auto folder = fs::temp_directory_path() / fmt::format("plot {} 'a' `b` $c", getpid());
    fs::create_directories(folder);
    save(plot, folder / "it's");
    csv = (std::ostringstream() << std::ifstream(folder / "it's.csv").rdbuf()).str();
    svg = (std::ostringstream() << std::ifstream(folder / "it's.svg").rdbuf()).str();
    fs::remove_all(folder);
  }
  std::string csv;
  std::string svg;
};

int run(Program& program, std::vector<const char*> words) {
  words.insert(words.begin(), "program");
  return program.run(static_cast<int>(words.size()), words.data(), [] {});
}

TEST_CASE("a program reads typed arguments") {
  const ThreadScope restore(1);
  Program program("program", "");
  fs::path file;
  std::vector<Index> sizes{1};
  double rate = 0.5;
  bool quick = false;
  program.with_seed().with_threads();
  program.option("FILE", file, "").required();
  program.option("--sizes", sizes, "").at_least(1);
  program.option("--rate", rate, "");
  program.flag("--quick", quick, "");
  REQUIRE(run(program, {"a b.csv", "--sizes", "3,4", "5", "--quick", "--seed=9", "--threads=3"}) ==
          0);
  CHECK(file == "a b.csv");
  CHECK(sizes == std::vector<Index>{3, 4, 5});
  CHECK(rate == 0.5);
  CHECK(quick);
  CHECK(program.seed() == 9);
  CHECK((program.given("--sizes") && !program.given("--rate")));
#ifdef _OPENMP
  CHECK(thread_count() == 3);
#endif
}

TEST_CASE("a program refuses arguments that break its rules") {
  using Words = std::vector<const char*>;
  const auto words = GENERATE(Words{"--rate", "nan"}, Words{"--rate", "0"}, Words{"--rate", "1x"},
                              Words{"--rate", ""}, Words{"--seed", "-1"}, Words{"--seed", "1.5"},
                              Words{"--threads", "0"}, Words{"--model", "mlp"}, Words{"--json"},
                              Words{"--model", "gat"}, Words{"--rate", "1", "--seed", "2"});
  Program program("program", "");
  double rate = 1;
  std::string model;
  program.with_seed().with_threads().mute();
  program.option("--rate", rate, "").positive().excludes("--seed");
  program.option("--model", model, "").choices({"gcn", "gat"}).needs("--rate");
  CAPTURE(words);
  CHECK(run(program, words) == 1);
}

TEST_CASE("results nest, keep their order, and are always valid JSON") {
  const Results results;
  const Results first = results["z"];
  results["list"] = Eigen::Vector2f(0.5, NAN);
  results["runs"].append()["0"] = "caf\xE9";
  results["none"] = std::vector<int>();
  first["count"] = Index{3};
  first["done"] = true;
  CHECK(results.text() == R"({"list":[0.5,null],"runs":[{"0":"caf)"
                          "\uFFFD"
                          R"("}],"none":[],"z":{"count":3,"done":true}})");
}

TEST_CASE("a table aligns letters, not bytes") {
  Table table({"name", "λ", "note"});
  table.add({"μ", "0.25"});
  CHECK(table.text() == "name     λ  note\n----  ----  ----\nμ     0.25\n");
}

TEST_CASE("progress extrapolates the time left") {
  CHECK(progress_line("fit", 0.25, 25) == "fit [#####               ]  25%  1:15 left");
  CHECK_THAT(progress_line("fit", 0, 1), !says("left"));
}

TEST_CASE("the deviation is that of a sample") {
  CHECK(mean(std::vector{1.0, 2.0, 6.0}) == 3);
  CHECK(deviation(std::vector{1.0, 2.0, 6.0}) == std::sqrt(7.0));
  CHECK(deviation(std::vector{4.0}) == 0);
}

TEST_CASE("text in a plot stays text") {
  const std::string text = "''1 \"2\" `echo 3` @x 5%d a_b \\ μ";
  const Saved lines(LinePlot{.title = text + "\nT",
                             .x = {"=1+1"},
                             .y = {"a,\"b\""},
                             .series = {{text + " S", {1, 2}, {3, 4}, {0.5, 0}}}});
  CHECK_THAT(lines.svg, says(text + " T") && says(text + " S"));
  CHECK_THAT(lines.csv, says("series,\"'=1+1\",\"a,\"\"b\"\"\",spread\n") && says("S\",1,3,0.5\n"));
  const Saved bars(BarChart{.groups = {text, "a<b"}, .series = {{"s", {1, -2}, {1, 1}}}});
  CHECK_THAT(bars.svg, says(text) && says("a&lt;b"));
  CHECK_THAT(bars.csv, says("\"s\",\"a<b\",-2,1\n"));
}

TEST_CASE("values that an axis cannot show are kept in the CSV file") {
  const auto y = GENERATE(std::vector<double>{0, NAN}, std::vector<double>{0, NAN, 1e-30});
  const Saved saved(LinePlot{.y = {"y", true}, .series = {{.y = y}}});
  CHECK_THAT(saved.csv, says("0,0,0,0\n0,1,nan,0\n"));
  CHECK_THAT(saved.svg, says("</svg>"));
}

TEST_CASE("a heat map's CSV file is its matrix") {
  const Saved saved(HeatMap{.columns = 3, .values = {1, 2, 3, 4, 5, 6}});
  CHECK(saved.csv == "1,2,3\n4,5,6\n");
  CHECK_THAT(saved.svg, says("</svg>"));
}

TEST_CASE("a plot that cannot be made says why") {
  CHECK_THROWS_WITH(save(LinePlot{.series = {{"s", {1}, {1, 2}}}}, "unused"), says("'s' has 2"));
  CHECK_THROWS_WITH(save(HeatMap{.columns = 2, .values = {1}}, "unused"), says("rows of 2"));
  CHECK_THROWS_WITH(save(LinePlot{}, "no/such/folder/plot"), says("no/such/folder/plot.csv"));
}

}  // namespace graphonet::test::support_tests
