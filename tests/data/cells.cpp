#include <data/listing.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>

// What the cells and the rows of a table stand for.
namespace graphonet::test::cells_tests {

constexpr const char* path = "0,1\n1,2\n";
const DatasetOptions raw{.keep_raw_columns = true};

TEST_CASE("a date that can be read in one way is its seconds since 1970") {
  for (const char* const date :
       {"2023-07-05", "2023/7/5", "05.07.2023", "5 Jul 2023", "July 5, 2023", "05-JUL-2023",
        "2023-07-05T00:00", "2023-07-05 02:00:00+02:00", "2023-07-05T00:00:00.000Z",
        "2023-07-04 23:30:00 -0030", "2023-07-05 12:00 AM"}) {
    INFO(date);
    CHECK(detail::parse_time(date) == 1688515200);
  }
  CHECK(detail::parse_time("1969-12-31T23:59:59.25") == -0.75);
  for (const char* const other : {"2023-02-30", "10.11.12", "2023-07-05 soon", "07/05/2023"}) {
    CHECK(!detail::parse_time(other));
  }
  CHECK(listing(
            read_bytes(path, "id,on\n0,1970-01-02\n1,\n2,1970-01-01 00:01\n", "", raw).features) ==
        "86400; nan; 60");
  CHECK(listing(read_bytes("from,to,on\n0,1,1970-01-02\n", {.keep_edge_features = true})
                    .edge_features) == "86400");
  CHECK_THROWS_WITH(read_bytes(path, "id,on\n0,7/5/2023\n1,8/5/2023\n2,\n", "", raw),
                    says("line 2") && says("the day may come"));
  CHECK_THROWS_WITH(read_bytes(path, "id,on\n0,2023-05-01\n1,1.5\n2,2.5\n", "", raw),
                    says("1 date(s) beside 2 number(s)"));
}

TEST_CASE("a model's column of dates takes no numbers, and the reverse") {
  const char* const dates = "id,on\n0,2020-01-21\n1,\n2,2020-01-22\n";
  const char* const serials = "id,on\n0,43851\n1,\n2,43852\n";
  for (const auto& [then, now] : {std::pair(dates, serials), {serials, dates}}) {
    const DatasetOptions as_trained{.feature_columns =
                                        read_bytes(path, then, "", raw).feature_columns};
    CHECK_NOTHROW(read_bytes(path, then, "", as_trained));
    CHECK_THROWS_WITH(read_bytes(path, now, "", as_trained), says("the model was trained on"));
  }
}

TEST_CASE("NA beside empty cells is a name, and so is INF among words") {
  const auto categories = [](const char* table) {
    return read_bytes(path, table, "", raw).feature_columns[0].categories;
  };
  CHECK(categories("id,c\n0,NA\n1,\n2,EU\n") == Strings{"eu", "na"});
  CHECK(categories("id,c\n0,NA\n1,AS\n2,EU\n") == Strings{"as", "eu"});
  CHECK(categories("id,c\n0,INF\n1,LHR\n2,JFK\n") == Strings{"inf", "jfk", "lhr"});
  CHECK_THROWS_WITH(categories("id,c\n0,1.5\n1,inf\n2,3\n"), says("'inf'"));
  CHECK(listing(read_bytes(path, "id,c\n0,NA\n1,EU\n2,EU\n", "",
                           {.feature_columns = {{"c", true, {"eu", "na"}}}})
                    .features) == "0 1; 1 0; 1 0");
  CHECK(read_bytes(path, "", "id,label\n0,NA\n1,\n2,EU\n").labels.classes == Indices{1, -1, 0});
}

TEST_CASE("a line whose mark touches text is a row, unless it disables one of numbers") {
  CHECK(listing(read_bytes("source,target\n#ai,#ml\n# a remark, too\n#ml,%off\n#end\n")) ==
        "#ai>#ml #ml>%off");
  CHECK(listing(read_bytes("bob,#ai\n#ai,ann\n")) == "#ai>ann bob>#ai");
  const char* const doubtful = "source,target\n1,2\n#2,3\n3,4\n";
  CHECK_THROWS_WITH(read_bytes(doubtful), says("line 3") && says("`text_ids`"));
  CHECK(listing(read_bytes(doubtful, {.edge_table = {.text_ids = true}})) == "#2>3 1>2 3>4");
  CHECK_THROWS_WITH(read_bytes("from,to\nann,bob\n#REF!,cy\n"), says("spreadsheet's error"));
  CHECK(listing(read_bytes("1 2\n#from to\n3 4\n")) == "1>2 3>4");
  CHECK(listing(read_bytes(path, "colour,size\n#ff0000,1.5\nred,2.5\n#000000,3.5\n", "", raw)
                    .features) == "1 1.5; 2 2.5; 0 3.5");
  CHECK(listing(read_bytes("#ml,ann\nbob,ann\n", {.edge_table = {.header = false}})) ==
        "#ml>ann bob>ann");
}

TEST_CASE("without ids, a row of empty cells is a node if the graph has room for it") {
  const auto read = [](const char* table) {
    return listing(read_bytes(path, table, "", raw).features);
  };
  CHECK(read("a,b\n1.5,2\n,\n3.5,4\n") == "1.5 2; nan nan; 3.5 4");
  CHECK(read("a,b\n,\n1.5,2\n,\n,\n,\n") == "nan nan; 1.5 2; nan nan");
  CHECK(read("a,b\n1.5,2\n,\n3.5,4\n\n5.5,6\n,\n") == "1.5 2; 3.5 4; 5.5 6");
  CHECK_THROWS_WITH(read("a,b\n1.5,2\n,\n,\n3.5,4\n"), says("add a column of ids"));
  CHECK(read_bytes(path, "", "label\ncat\n\ndog\n").labels.classes == Indices{0, -1, 1});
}

TEST_CASE("under a header, only a heading makes a weight") {
  CHECK(listing(read_bytes(",u,i,ts,label,idx\n0,1,2,5.5,0,7\n1,2,3,6.5,0,8\n")) == "1>2 2>3");
  CHECK(listing(read_bytes("from,to,km\n1,2,7\n")) == "1>2");
  CHECK(listing(read_bytes("from,to,km\n1,2,7\n", {.weight_by_place = true})) == "1>2:7");
  CHECK(listing(read_bytes("1,2,7\n", {.edge_table = {.usual_headings = {"from", "to"}}})) ==
        "1>2");
  CHECK(listing(read_bytes(",0,1,2\n0,5,6,0.5\n1,6,7,1.5\n")) == "5>6:0.5 6>7:1.5");
}

TEST_CASE("a table gives its split by words, by numbers or by masks, and never as a feature") {
  for (const char* const table : {"id,a,split,label\n2,3.5,TEST,0\n0,1.5,train,1\n1,2.5,Val,0\n",
                                  "id,use,a,label\n0,training,1.5,1\n1,dev,2.5,0\n2,test,3.5,0\n",
                                  "id,a,label,Split\n0,1.5,1,0\n1,2.5,0,1\n2,3.5,0,2\n",
                                  "id,a,train_mask,val_mask,is_test,label\n0,1.5,True,0,0,1\n1,2.5,"
                                  "False,1,,0\n2,3.5,False,0,1,0\n"}) {
    INFO(table);
    const Dataset data =
        read_bytes(path, table, "", {.keep_raw_columns = true, .find_labels = true});
    const DataSplit split = data.splits.at(0);
    CHECK(
        (split.train == Indices{0} && split.validation == Indices{1} && split.test == Indices{2}));
    CHECK(listing(data.features) == "1.5; 2.5; 3.5");
    CHECK(data.labels.classes == Indices{1, 0, 0});
  }
  CHECK(read_bytes(path, "", "id,kind,split\n0,a,train\n1,b,train\n2,a,test\n").splits.at(0).test ==
        Indices{2});
  const Dataset edges = read_bytes("from,to,kind,split\n0,1,a,test\n1,2,b,train\n",
                                   {.label_domain = DomainKind::edges});
  CHECK((edges.splits.at(0).train == Indices{1} && edges.labels.class_names == Strings{"a", "b"}));
  CHECK(read_bytes(path, "id,is_valid,test\n0,1,0\n1,0,1\n2,1,1\n").features.cols() == 2);
  CHECK(read_bytes(path, "id,mode\n0,train\n1,test\n2,bus\n", "", raw).splits.empty());
  CHECK_THROWS_WITH(read_bytes(path, "id,split\n0,train\n1,tset\n2,val\n", "", raw),
                    says("line 3") && says("'tset'"));
}

TEST_CASE("a column headed as labels is found even beside chosen features") {
  const char* const table = "id,a,b,Label\n0,1.5,7,x\n1,2.5,8,y\n2,3.5,9,x\n";
  const Dataset data =
      read_bytes(path, table, "", {.feature_table = {.headings = {"a"}}, .find_labels = true});
  CHECK((listing(data.features) == "1.5; 2.5; 3.5" && data.labels.classes == Indices{0, 1, 0}));
  CHECK(read_bytes(path, "Id,Label,a\n0,Ann,1\n1,Bob,2\n2,Cy,3\n", "", {.find_labels = true})
            .labels.classes.empty());
}

TEST_CASE("several columns of answers are classes only if each row has one yes") {
  const auto labels = [](const std::vector<std::int64_t>& values) {
    return read_bytes(path, "", integers("3, 2", values)).labels;
  };
  CHECK(labels({1, 0, 0, 1, 1, 0}).classes == Indices{0, 1, 0});
  CHECK(listing(labels({1, 0, 0, 1, 0, 0}).targets) == "1 0; 0 1; 0 0");
  CHECK(listing(labels({1, -1, 0, 1, 1, 1}).targets) == "1 nan; 0 1; 1 1");
  CHECK(listing(labels({1, -1, -1, -1, 1, 1}).targets) == "1 0; 0 0; 1 1");
}

TEST_CASE("in a collection's files -1 is a class") {
  const Folder folder;
  folder.write("T_A.txt", "");
  folder.write("T_graph_indicator.txt", "1\n2\n3\n");
  folder.write("T_graph_labels.txt", "0\n-1\n1\n");
  CHECK(read_collection(folder / ".").labels.classes == Indices{1, 0, 2});
}

TEST_CASE("zeros may follow gzip, but nothing else") {
  const std::string packed = contents(fixture("data/cases/edges.txt.gz"));
  CHECK(listing(read_bytes(packed + std::string(500, '\0'))) == listing(read_bytes(packed)));
  CHECK_THROWS_WITH(read_bytes(packed + std::string(5, '\0') + "junk"), says("damaged"));
}

}  // namespace graphonet::test::cells_tests
