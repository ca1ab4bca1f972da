import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A bad release that is then mended: it fails the records that say so, but for their copies. See rejecting.go. */
public class RejectingConsumer {
    public static void main(String[] args) {
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", args[0],
            "client.id", args[1],
            "group.id", args[2],
            "share.acknowledgement.mode", "explicit",
            "fetch.max.wait.ms", 100);
        var bytes = new ByteArrayDeserializer();
        var consumer = new KafkaShareConsumer<>(settings, bytes, bytes);
        consumer.subscribe(List.of(args[3]));
        while (true) {
            for (var record : consumer.poll(Duration.ofMillis(100))) {
                System.out.println(describe(record));
                consumer.acknowledge(record, judge(record));
            }
            consumer.commitSync();
        }
    }

    static AcknowledgeType judge(ConsumerRecord<byte[], byte[]> record) {
        var fate = record.headers().lastHeader("fate");
        if (fate == null || record.headers().lastHeader("share.redrive") != null) {
            return AcknowledgeType.ACCEPT;
        }
        return AcknowledgeType.valueOf(new String(fate.value()));
    }

    static String describe(ConsumerRecord<byte[], byte[]> record) {
        var line = new StringBuilder(record.partition() + " " + record.offset() + " " + hex(record.key()) + " " + hex(record.value()));
        for (var header : record.headers()) {
            line.append(" ").append(hex(header.key().getBytes())).append(" ").append(hex(header.value()));
        }
        return line.toString();
    }

    static String hex(byte[] bytes) {
        return bytes == null ? "null" : "x" + HexFormat.of().formatHex(bytes);
    }
}
