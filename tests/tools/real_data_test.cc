// Public data from other people's programs, with the answers that its README gives.
#include <google/protobuf/dynamic_message.h>

#include <filesystem>

#include "tests/support/framings.h"
#include "tests/support/records.h"

namespace pinstripe::test {
namespace {

class RealData : public testing::Test, protected Folder {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(Data("")) || !std::filesystem::exists(Descriptors("otlp"))) {
      GTEST_SKIP() << "needs ../shared/data, and the descriptor sets that ./dev test makes from it";
    }
  }

  static std::string Data(const std::string& name) { return SourcePath("../shared/data/" + name); }
  static std::string Descriptors(const std::string& name) {
    return SourcePath("build/descriptors/" + name + ".desc");
  }

  // Makes t.pin, without normalising a record, and returns the records as they come back.
  Records Shred(const std::string& input, const std::string& descriptors, const std::string& type,
                const std::string& flags = "") {
    const Outcome outcome = Shell("pinstripe shred " + input + " -o t.pin --descriptors " +
                                  Descriptors(descriptors) + " --type " + type + " " + flags);
    EXPECT_NE(outcome.err.find("(0 normalised"), std::string::npos) << outcome.err;
    ExpectSound(Path("t.pin"));
    return Must(ReadRecords(Path("t.pin")));
  }

  // Whether t.pin holds the records of a zstd or gzip file, each equal as libprotobuf sees it.
  void ExpectEqualRecords(const Records& records, const std::string& input,
                          const std::string& framing) {
    const std::string stream = Output((input.ends_with(".gz") ? "gzip -dc " : "zstd -dc ") + input);
    const Records original = OutOfFraming(framing, stream);
    ASSERT_EQ(records.size(), original.size());
    const Reader reader = Must(Reader::Open(Path("t.pin")));
    google::protobuf::DynamicMessageFactory factory;
    const google::protobuf::Message& prototype = *factory.GetPrototype(&reader.schema().root());
    for (size_t i = 0; i < records.size(); ++i) {
      if (records[i] == original[i]) continue;
      const std::string expected = Canonical(prototype, original[i]);
      ASSERT_TRUE(records[i] == expected || Canonical(prototype, records[i]) == expected)
          << "record " << i;
    }
  }

  std::string Rows(const std::string& sql) {
    return Output("pinstripe query --table t=t.pin --to csv \"" + sql + "\" | tail -n +2");
  }
};

TEST_F(RealData, OpenTelemetryTraces) {
  const std::string input = Data("otlp/resource_spans.varint.zst");
  const Records records = Shred(input, "otlp", "opentelemetry.proto.trace.v1.ResourceSpans");
  EXPECT_EQ(records.size(), 8574);
  ExpectEqualRecords(records, input, "delimited");
  EXPECT_EQ(Rows("SELECT COUNT(scope_spans.spans), COUNT(DISTINCT scope_spans.spans.trace_id), "
                 "SUM(scope_spans.spans.end_time_unix_nano - "
                 "scope_spans.spans.start_time_unix_nano) FROM t"),
            "150734,22258,9947407045254\n");
  EXPECT_EQ(
      Rows("SELECT scope_spans.spans.name, COUNT(*) FROM t GROUP BY 1 ORDER BY 2 DESC LIMIT 3"),
      "grpc.client,34696\n/hipstershop.ProductCatalogService/GetProduct,15290\ningress,12914\n");
}

TEST_F(RealData, OpenTelemetryBatchesWithBigEndianLengths) {
  const std::string traces =
      "COUNT(resource_spans), COUNT(resource_spans.scope_spans.spans), "
      "COUNT(resource_spans.scope_spans.spans.events)";
  const std::string metric = "resource_metrics.scope_metrics.metrics";
  const std::string metrics = "COUNT(resource_metrics), COUNT(" + metric + ")";
  const std::string histograms = "COUNT(" + metric + "), COUNT(" + metric +
                                 ".histogram.data_points), SUM(" + metric +
                                 ".histogram.data_points.bucket_counts)";
  for (const auto& [name, type, selected, answer] :
       {std::tuple("astronomy-oteltraces", "TracesData", traces, "465,6875,64151,64103\n"),
        std::tuple("hipstershop-oteltraces", "TracesData", traces, "1,1699,86583,3862\n"),
        std::tuple("hipstershop-otelmetrics", "MetricsData", metrics, "1,3067,43548\n"),
        std::tuple("hostandcollector-otelmetrics", "MetricsData", metrics, "1407,4927,22511\n"),
        std::tuple("oteldemo-with-histogram.otlp", "MetricsData", histograms,
                   "61,5986,661,19053910\n")}) {
    SCOPED_TRACE(name);
    const std::string input = Data(std::string("otlp/") + name + ".zst");
    ExpectEqualRecords(Shred(input, "otlp", type, "--from be32"), input, "be32");
    EXPECT_EQ(Rows("SELECT COUNT(*), " + selected + " FROM t"), answer);
  }
}

TEST_F(RealData, WrongFramingsAndTypesAreNamed) {
  const std::string traces = "pinstripe shred -o t.pin --descriptors " + Descriptors("otlp") + " " +
                             Data("otlp/hipstershop-oteltraces.zst");
  for (const auto& [flags, advice] :
       {std::pair(" --type TracesData", "fits --from be32"),
        std::pair(" --type MetricsData --from be32", "trace.v1.TracesData"),
        std::pair(" --type Span --from be32", "trace.v1.TracesData"),
        std::pair(" --type ResourceSpans --from be32", "trace.v1.TracesData")}) {
    const Outcome outcome = Shell(traces + flags);
    EXPECT_EQ(outcome.exit_status, 1) << flags;
    EXPECT_NE(outcome.err.find(advice), std::string::npos) << outcome.err;
  }
  EXPECT_EQ(Shell("pinstripe shred -o t.pin --from single --type ModelProto --descriptors " +
                  Descriptors("onnx") + " " + Data("gtfs/2_delay.nyct.gtfsrt"))
                .exit_status,
            1);
}

TEST_F(RealData, TaxiTripsInGzippedTfRecord) {
  if (!std::filesystem::exists(Descriptors("tf_example"))) GTEST_SKIP() << "needs tf_example.desc";
  const std::string input = Data("tf/taxi.tfrecord.gz");
  ExpectEqualRecords(Shred(input, "tf_example", "tensorflow.Example"), input, "tfrecord");
  const std::string value = "features.feature.value";
  EXPECT_EQ(Rows("SELECT COUNT(*), COUNT(features.feature), COUNT(features.feature) - COUNT(" +
                 value + ".bytes_list) - COUNT(" + value + ".float_list) - COUNT(" + value +
                 ".int64_list), "
                 "SUM(features.feature['trip_start_hour'].int64_list.value) FROM t"),
            "9988,179784,17223,135877\n");
  EXPECT_EQ(Rows("SELECT CAST(features.feature['payment_type'].bytes_list.value AS VARCHAR), "
                 "COUNT(*) FROM t GROUP BY 1 ORDER BY 2 DESC LIMIT 3"),
            "Cash,6596\nCredit Card,3313\nNo Charge,51\n");
}

TEST_F(RealData, OpenTelemetryMetrics) {
  const std::string input = Data("otlp/resource_metrics.varint.zst");
  EXPECT_TRUE(Shred(input, "otlp", "ResourceMetrics") ==
              SplitDelimited(Output("zstd -dc " + input)));
  EXPECT_EQ(Rows("SELECT COUNT(*), COUNT(scope_metrics.metrics), COUNT(DISTINCT "
                 "scope_metrics.metrics.name), "
                 "COUNT(scope_metrics.metrics.sum.data_points), "
                 "COUNT(scope_metrics.metrics.gauge.data_points), "
                 "SUM(scope_metrics.metrics.gauge.data_points.as_int) FROM t"),
            "7994,66059,132,240670,34498,314451050301371\n");
}

TEST_F(RealData, GtfsFeedsWithExtensionsKnownAndUnknown) {
  for (const auto& [name, counts, assigned] :
       {std::tuple("a_division", "460,6109\n", "186\n"),
        std::tuple("b_division", "312,2719\n", "69\n"),
        std::tuple("2_delay", "345,4109\n", "141\n"),
        std::tuple("2_train_with_0_shape", "559,6747\n", "226\n")}) {
    const std::string path = Data(std::string("gtfs/") + name + ".nyct.gtfsrt");
    for (const char* descriptors : {"gtfs", "gtfs_nyct"}) {
      EXPECT_TRUE(Shred(path, descriptors, "FeedMessage", "--from single") ==
                  Records{ReadFile(path)})
          << name;
      EXPECT_EQ(Rows("SELECT COUNT(entity), COUNT(entity.trip_update.stop_time_update) FROM t"),
                counts);
    }
    EXPECT_EQ(Rows("SELECT COUNT(entity) FROM t WHERE "
                   "entity.trip_update.trip.(nyct_trip_descriptor).is_assigned"),
              assigned);
  }
}

TEST_F(RealData, GoldenMessagesOfProtobuf) {
  for (const auto& [name, type, selected, answer] :
       {std::tuple("golden_message_oneof_implemented", "AllTypes",
                   "MIN(optionalgroup.a), MIN(repeatedgroup.a), MAX(repeatedgroup.a)",
                   "117,217,317\n"),
        std::tuple("golden_message", "AllExtensions", "COUNT(*)", "1\n"),
        std::tuple("golden_message", "AllTypes",
                   "COUNT(oneof_uint32), COUNT(oneof_string), COUNT(oneof_bytes)", "0,0,1\n"),
        std::tuple("golden_message_proto3", "AllTypes", "SUM(repeated_int32)", "402\n"),
        std::tuple("golden_message_maps", "Maps",
                   "COUNT(m_int32) + COUNT(m_int64) + COUNT(m_uint32) + COUNT(m_uint64) + "
                   "COUNT(m_sint32) + COUNT(m_sint64) + COUNT(m_fixed32) + COUNT(m_fixed64) + "
                   "COUNT(m_sfixed32) + COUNT(m_sfixed64) + COUNT(m_bool) + COUNT(m_string)",
                   "302\n"),
        std::tuple("golden_packed_fields_message", "PackedTypes",
                   "MIN(packed_int32), MAX(packed_int32)", "601,701\n"),
        std::tuple("google_message2", "GoogleMessage2", "COUNT(group1)", "1000\n")}) {
    SCOPED_TRACE(name);
    const std::string input = Data(std::string("protobuf/") + name);
    Output("pinstripe shred " + input + " -o t.pin --from single --proto " +
           SourcePath("tests/tools/protobuf_golden.proto") + " --type " + type);
    Reader reader = Must(Reader::Open(Path("t.pin")));
    google::protobuf::DynamicMessageFactory factory;
    const std::unique_ptr<google::protobuf::Message> record(
        factory.GetPrototype(&reader.schema().root())->New());
    ASSERT_TRUE(Must(reader.Next(*record)));
    EXPECT_TRUE(DeterministicBytes(*record) == Canonical(*record, ReadFile(input)));
    EXPECT_EQ(Rows(std::string("SELECT ") + selected + " FROM t"), answer);
  }
}

TEST_F(RealData, OnnxModels) {
  const std::string inner = "graph.node.attribute.g.node";
  for (const auto& [name, nodes] :
       {std::pair("if", "1,3\n"), std::pair("scan9_sum", "1,3\n"), std::pair("loop11", "1,10\n"),
        std::pair("loop16_seq_none", "1,16\n"), std::pair("affine_grid_2d_expanded", "63,113\n"),
        std::pair("light_densenet121", "1746,1746\n")}) {
    const std::string path = Data(std::string("onnx/") + name + ".onnx");
    EXPECT_TRUE(Shred(path, "onnx", "onnx.ModelProto", "--from single") == Records{ReadFile(path)})
        << name;
    EXPECT_EQ(Rows("SELECT COUNT(graph.node), COUNT(graph.node) + COUNT(" + inner + ") + COUNT(" +
                   inner + ".attribute.g.node) FROM t"),
              nodes);
  }
  EXPECT_EQ(Rows("SELECT graph.node.op_type, COUNT(*) FROM t GROUP BY 1 ORDER BY 2 DESC LIMIT 2"),
            "ConstantOfShape,836\nUnsqueeze,242\n");
  EXPECT_EQ(Rows("SELECT COUNT(graph.node) FROM t WHERE graph.node.op_type = 'Conv'"), "121\n");
}

}  // namespace
}  // namespace pinstripe::test
