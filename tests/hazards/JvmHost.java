import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * A JVM host. It finds null pointers, stack overflows and safepoints by SIGSEGV, runs generated
 * code with no unwind tables, and puts guard pages inside its threads' stacks.
 */
public class JvmHost {
    static final int ROUNDS = 20;

    static int lengthOf(int[] array) {
        try {
            return array.length;
        } catch (NullPointerException expected) {
            return -1;
        }
    }

    static boolean catchesNullPointers() {
        int[] array = new int[1];
        int sum = 0;
        for (int i = 1; i <= 1_000_000; i++)
            sum += lengthOf(i % 100_000 == 0 ? null : array);
        return sum == 1_000_000 - 20;
    }

    static long descend(long depth) {
        return depth < 0 ? 0 : descend(depth + 1) + 1;
    }

    static boolean catchesOverflow() {
        try {
            descend(0);
            return false;
        } catch (StackOverflowError expected) {
            return true;
        }
    }

    static boolean survivesCollection() {
        List<long[]> kept = new ArrayList<>();
        for (int i = 0; i < 5000; i++) {
            kept.add(new long[100]);
            kept.get(i)[99] = i;
        }
        System.gc();
        return kept.stream().mapToLong(array -> array[99]).sum() == 5000L * 4999 / 2;
    }

    public static void main(String[] arguments) throws Exception {
        List<Callable<Boolean>> checks = List.of(
            JvmHost::catchesNullPointers, JvmHost::catchesOverflow, JvmHost::survivesCollection,
            () -> new ProcessBuilder("/bin/true").start().waitFor() == 0);
        for (int round = 0; round < ROUNDS; round++) {
            ExecutorService threads = Executors.newFixedThreadPool(checks.size());
            List<Future<Boolean>> results = threads.invokeAll(checks);
            threads.shutdown();
            for (Future<Boolean> result : results)
                if (!result.get())
                    throw new AssertionError("check " + results.indexOf(result) + " failed");
        }
        System.out.println("ok");
    }
}
