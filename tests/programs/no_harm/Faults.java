// Makes the JVM fault on purpose, in each way that it recovers from, and exits with 4.
public class Faults {
  static int length(String text) {
    return text.length();
  }

  static int descend(int depth) {
    return descend(depth + 1) + 1;
  }

  static int[] count() {
    int[] caught = new int[3];
    for (int i = 0; i < 100_000; ++i) {
      try {
        length(i % 1000 == 999 ? null : "text");
      } catch (NullPointerException error) {
        ++caught[0];
      }
      try {
        caught[0] += 0 / (i % 5000);
      } catch (ArithmeticException error) {
        ++caught[1];
      }
    }
    try {
      descend(0);
    } catch (StackOverflowError error) {
      ++caught[2];
    }
    return caught;
  }

  public static void main(String[] arguments) throws Exception {
    Thread other = new Thread(() -> System.out.println(java.util.Arrays.toString(count())));
    other.start();
    other.join();
    System.gc();
    System.out.println(java.util.Arrays.toString(count()));
    System.out.println(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
    System.exit(4);
  }
}
