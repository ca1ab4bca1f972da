import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Accepts a topic's records, and prints the partition and offset of each. See java.go. */
public class ShareConsumer {
    static final int CRASHED = 3;
    static final Duration LINGER = Duration.ofSeconds(1);

    public static void main(String[] args) throws InterruptedException {
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", args[0],
            "client.id", args[1],
            "group.id", args[2],
            "fetch.max.wait.ms", 100);
        String topic = args[3];
        long expected = Long.parseLong(args[4]);
        long poison = Long.parseLong(args[5]);
        Duration perRecord = Duration.ofMillis(Long.parseLong(args[6]));

        var bytes = new ByteArrayDeserializer();
        try (var consumer = new KafkaShareConsumer<>(settings, bytes, bytes)) {
            consumer.subscribe(List.of(topic));
            Instant leaveAt = Instant.MAX;
            long received = 0;
            while (Instant.now().isBefore(leaveAt)) {
                var records = consumer.poll(Duration.ofMillis(100));
                for (var record : records) {
                    System.out.println(record.partition() + " " + record.offset());
                    received++;
                    if (record.offset() == poison) {
                        System.out.flush();
                        Runtime.getRuntime().halt(CRASHED);
                    }
                }
                Thread.sleep(perRecord.multipliedBy(records.count()).toMillis());
                consumer.commitSync().values().forEach(failure -> failure.ifPresent(cause -> {
                    throw cause;
                }));
                if (received >= expected && leaveAt.equals(Instant.MAX)) {
                    leaveAt = Instant.now().plus(LINGER);
                }
            }
        }
    }
}
