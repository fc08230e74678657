#include <graphonet/io/detail/model_files/checksum.hpp>
#include <graphonet/io/detail/model_files/safetensors.hpp>
#include <support/catch.hpp>
#include <support/tensor_files.hpp>

namespace graphonet::test::safetensors_tests {

using detail::TensorFile;
using namespace std::string_literals;

std::string entry(const std::string& key, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return '"' + key + R"(":{"dtype":")" + dtype + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

void refuses(const std::string& members, Index data_bytes, const std::string& cause) {
  CAPTURE(members.substr(0, 200));
  CHECK_THROWS_WITH(TensorFile(safetensors('{' + members + '}', std::string(data_bytes, '\0'))),
                    says(cause));
}

TEST_CASE("safetensors: each floating-point type is read from its bits") {
  const std::string bytes = safetensors(
      '{' + entry("half", "F16", "3", "0,6") + ',' + entry("brain", "BF16", "2", "6,10") + ',' +
          entry("single", "F32", "", "10,14") + ',' + entry("none", "F32", "0,5", "14,14") + ',' +
          entry("double", "F64", "1,1", "14,22") + ',' + entry("count", "I8", "1", "22,23") + "}  ",
      "\x00\x3e\xff\xfb\x01\x00"s + "\xc0\x3f\x20\xc1"s + "\x00\x00\x20\x3e"s +
          "\x9a\x99\x99\x99\x99\x99\xb9\x3f"s + "\x07"s);
  TensorFile file(bytes);
  const auto values = [&](const std::string& key) {
    const Vector<double> all = detail::values_of<double>(file.take(key));
    return std::vector<double>(all.data(), all.data() + all.size());
  };
  CHECK(values("half") == std::vector{1.5, -65504.0, 0x1p-24});
  CHECK(values("brain") == std::vector{1.5, -10.0});
  CHECK(values("single") == std::vector{0.15625});
  CHECK(values("double") == std::vector{0.1});
  CHECK(values("none").empty());
  CHECK_THROWS_WITH(values("count"), says("'count' has the type 'I8'"));
}

TEST_CASE("safetensors: offsets must tile the data exactly") {
  const std::string a = entry("a", "F32", "1", "0,4");
  refuses(a + ',' + entry("b", "F32", "1", "8,12"), 12, "'b' starts at byte 8");
  refuses(a + ',' + entry("b", "F32", "1", "2,6"), 6, "'b' starts at byte 2");
  refuses(a + ',' + entry("b", "F32", "1", "0,4"), 4, "overlap");
  refuses(a, 5, "last 1 bytes");
  refuses(a, 3, "cut short");
  refuses(entry("a", "F32", "1", "4,0"), 4, "a start and an end");
  refuses(entry("a", "F32", "2", "0,4"), 4, "not F32 of the shape (2)");
  refuses(entry("a", "F32", "-1,-1", "0,4"), 4, "negative");
  refuses(entry("a", "F32", "4294967296,4294967296", "0,0"), 0, "not F32");
  refuses(entry("a", "F32", "18446744073709551615", "0,4"), 4, "whole number");
}

TEST_CASE("safetensors: a damaged header is refused with its cause") {
  const std::string a = entry("a", "F32", "0", "0,0");
  refuses(a + ',' + a, 0, "'a' is repeated");
  refuses(a + ',', 0, "not JSON");
  refuses("}\0"s, 0, "zero byte");
  refuses(R"("a":{"dtype":"F32","shape":[]})", 0, "'data_offsets' is missing");
  refuses(R"("__metadata__":{"epochs":3})", 0, "'epochs' is 3; it must be text");
  refuses(R"("a":)" + std::string(100'000, '['), 0, "nested over 64");
  CHECK_THROWS_WITH(TensorFile(""), says("not safetensors"));
  CHECK_THROWS_WITH(TensorFile("PK\3\4 and more"), says("torch.save"));
  CHECK_THROWS_WITH(TensorFile(safetensors("{  }").substr(0, 10)), says("cut short"));
  CHECK_THROWS_WITH(TensorFile("\x01\xe1\xf5\x05\0\0\0\0{}"s), says("100000001 bytes; the limit"));
}

TEST_CASE("safetensors: a header may be long") {
  const std::string note(2'000'000, 'x');
  const std::string bytes = safetensors(R"({"__metadata__":{"note":")" + note + R"("}})");
  const bool is_whole = TensorFile(bytes).metadata().at("note") == note;
  CHECK(is_whole);
}

TEST_CASE("The checksum is CRC-32, whole or in pieces") {
  CHECK(detail::crc32_of("123456789") == 0xCBF43926);
  CHECK(detail::crc32_of("6789", detail::crc32_of("12345")) == 0xCBF43926);
}

}  // namespace graphonet::test::safetensors_tests
