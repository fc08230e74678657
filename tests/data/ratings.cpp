#include <data/listing.hpp>
#include <graphonet/data/ratings.hpp>
#include <support/catch.hpp>

namespace graphonet::test::ratings_tests {

Ratings read(std::string_view file) { return read_ratings(Folder().write("ratings", file)); }

TEST_CASE("a rating table reads the same however it was saved") {
  for (const char* const file : {
           "9\t31\t2.5\t881250949\n2\t1029\t4\t881250950\n2\t31\t1\t881250951\n",
           "userId,movieId,rating,timestamp\r\n9,31,2.5,1\r\n2,1029,4.0,2\r\n2,31,1.0,3\r\n",
           "9::31::2.5::978300760\n2::1029::4::978302109\n2::31::1::978301968\n",
           "Export;;\n\n\"RATING\";\"Item ID\";\"User ID\"\n2,5;31;9\n4;1029;2\n\n1;31;2\n",
           "user,item,time,remark,stars\n9,31,5,\"good, long\",2.5\n2,1029,6,,4\n2,31,7,bad,1\n",
       }) {
    INFO(file);
    const Ratings ratings = read(file);
    CHECK(ratings.entries == std::vector<Rating>{{1, 0, 2.5}, {0, 1, 4}, {0, 0, 1}});
    CHECK(listing(ratings.users) == Strings{"2", "9"});
    CHECK(listing(ratings.items) == Strings{"31", "1029"});
  }
}

TEST_CASE("users and items have ids of their own, and repeats are noted") {
  const Ratings ratings = read("zoe,5,1\nann,3,2\nzoe,5,4\n");
  CHECK(ratings.users.find("ann") == 1);
  CHECK(ratings.items.find("5") == 1);
  CHECK(ratings.entries.size() == 3);
  CHECK_THAT(ratings.notes.at(0), says("ratings: 1 rating(s) repeat") && says("'zoe'"));
}

TEST_CASE("a damaged rating table is refused") {
  CHECK_THROWS_WITH(read("user,item,rating\n"), says("ratings: it holds no ratings"));
  CHECK_THROWS_WITH(read("user,item,timestamp\n1,2,3\n"), says("no column holds the rating"));
  CHECK_THROWS_WITH(read("1,2,3\n1,3,n/a\n2,2,4\n"), says("line 2, column 3"));
}

}  // namespace graphonet::test::ratings_tests
