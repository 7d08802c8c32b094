#include "supervisor/hang/output_news.h"

#include <gmock/gmock.h>

#include <initializer_list>
#include <string_view>

namespace cutriage::supervisor::hang {
namespace {

News last_of(std::initializer_list<std::string_view> texts) {
  OutputNews output;
  News news = News::none;
  for (const std::string_view text : texts) news = output.read(text);
  return news;
}

TEST(OutputNews, ABarIsNewsOnlyIfItsStepMoves) {
  const char* bar = "\r 30%|███       | 3/10 [00:01<00:02,  2.99it/s]";
  EXPECT_EQ(last_of({bar, "\r 30%|███       | 3/10 [01:41<03:55,  2.51it/s]"}), News::redraw);
  EXPECT_EQ(last_of({bar, "\r 30%|███       | 3/10 [01:41<03:55, 33.67s/it]\x1b[A"}), News::redraw);
  EXPECT_EQ(last_of({bar, "\r 40%|████      | 4/10 [00:01<00:02,  2.99it/s]"}), News::fresh);
  EXPECT_EQ(last_of({"\r17it [00:01, 9.1it/s]", "\r17it [00:09, 9.1it/s]"}), News::redraw);
  EXPECT_EQ(last_of({"\r17it [00:01, 9.1it/s]", "\r18it [00:09, 9.1it/s]"}), News::fresh);
  EXPECT_EQ(last_of({"\r0%| | 1.2M/9.0G [00:01<9:00:00, 3kB/s]",
                     "\r0%| | 1.3M/9.0G [00:31<9:00:00, 3kB/s]"}),
            News::fresh);
}

TEST(OutputNews, TimesAndMeasurementsAreNoNews) {
  EXPECT_EQ(last_of({"12:00:01,5 alive after 5 s, load 0.52, step 7, at 1798772186.12\r\n",
                     "12:00:09,7 alive after 13 s, load 0.61, step 7, at 1798772194.97\r\n"}),
            News::repeat);
  EXPECT_EQ(last_of({"cpu 3\n", "cpu 1\n", "cpu 4\n"}), News::repeat);
  EXPECT_EQ(last_of({".", "."}), News::repeat);
  EXPECT_EQ(last_of({"step 1\n", ""}), News::none);
}

TEST(OutputNews, NewWordsAndStepsAreFreshAndARisingNumberIsACount) {
  EXPECT_EQ(last_of({"saving a.pt\n", "saving b.pt\n"}), News::fresh);
  EXPECT_EQ(last_of({"Epoch: 9\n", "Epoch: 1\n"}), News::fresh);
  EXPECT_EQ(last_of({"{'loss': 0.52}\n", "{'loss': 0.51}\n"}), News::fresh);
  EXPECT_EQ(last_of({"done 16 of 99\n", "done 17 of 99\n"}), News::count);
}

}  // namespace
}  // namespace cutriage::supervisor::hang
