// The short ways into and out of text format, against libprotobuf.
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>

#include "schema/quiet_protobuf.h"
#include "tests/support/random.h"
#include "tests/support/records.h"
#include "text/text_format/plain_text_reader.h"
#include "text/text_format/text_printer.h"

namespace pinstripe::test {
namespace {

namespace pb = google::protobuf;

Buffer<char> Padded(const std::string& bytes) {
  Buffer<char> padded;
  padded.Append(bytes);
  return padded;
}

std::string Mutated(std::string text, Random& random) {
  constexpr std::string_view kBytes = " {}:\"'\\0189-+.exf,#\n";
  const size_t at = random.Below(text.size() + 1);
  if (random.OneIn(3)) return text.insert(at, text.substr(random.Below(at + 1), 30));
  if (random.OneIn(4)) return text + text;
  return text.replace(at, random.Below(2), random.Below(2), kBytes[random.Below(kBytes.size())]);
}

TEST(TextFormat, IsPrintedAndReadAsByLibprotobuf) {
  const QuietProtobuf quiet;
  size_t printed = 0;
  size_t read = 0;
  size_t mutants_read = 0;
  for (uint64_t seed = 0; seed < SeedCount(150); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    pb::FileDescriptorSet files;
    *files.add_file() = RandomSchema(random);
    const Schema schema = Must(Schema::FromDescriptorSet(files.SerializeAsString(), "M0"));
    pb::DynamicMessageFactory factory;
    const std::unique_ptr<pb::Message> message(factory.GetPrototype(&schema.root())->New());
    TextPrinter printer(schema.root(), /*is_one_line=*/seed % 2 == 0);
    PlainTextReader reader(schema.root());
    pb::TextFormat::Printer their_printer;
    their_printer.SetSingleLineMode(seed % 2 == 0);
    pb::TextFormat::Parser their_parser;
    their_parser.AllowPartialMessage(true);

    const auto reads = [&](const std::string& text) {
      Buffer<char> wire;
      if (!reader.Read(Padded(text).view(), wire)) return false;
      EXPECT_TRUE(their_parser.ParseFromString(text, message.get())) << text;
      const std::string expected = DeterministicBytes(*message);
      // Strings that are not UTF-8 are for the shredder to refuse.
      if (message->ParsePartialFromString(expected)) {
        const std::string canonical = DeterministicBytes(*message);
        EXPECT_TRUE(message->ParsePartialFromString(std::string(wire.view()))) << text;
        EXPECT_EQ(DeterministicBytes(*message), canonical) << text;
      }
      return !wire.empty();
    };
    for (int round = 0; round < 12; ++round) {
      message->Clear();
      FillRandomly(random, *message,
                   {.unknown_fields = round == 0, .sparsity = 2 + random.Below(8)});
      std::string text;
      their_printer.PrintToString(*message, &text);
      if (Buffer<char> ours; printer.Print(Padded(message->SerializeAsString()).view(), ours)) {
        ASSERT_EQ(ours.view(), text);
        printed += text.empty() ? 0 : 1;
      }
      if (!reads(text)) continue;
      ++read;
      for (int i = 0; i < 20; ++i) mutants_read += reads(Mutated(text, random)) ? 1 : 0;
    }
  }
  EXPECT_GT(printed, 500);
  EXPECT_GT(read, 500);
  EXPECT_GT(mutants_read, 2000);
}

}  // namespace
}  // namespace pinstripe::test
