import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/**
 * Acts as a managed service does. It forbids a setting in topics whose name starts with "managed-", and
 * caps the retention of those whose name starts with "capped-".
 */
public class ManagedTopics implements CreateTopicPolicy {
    private static final long THIRTY_DAYS = 30L * 24 * 60 * 60 * 1000;

    @Override
    public void validate(RequestMetadata topic) {
        if (topic.topic().startsWith("managed-") && topic.configs().containsKey("unclean.leader.election.enable")) {
            throw new PolicyViolationException("unclean.leader.election.enable cannot be set here");
        }
        long retention = Long.parseLong(topic.configs().getOrDefault("retention.ms", "0"));
        if (topic.topic().startsWith("capped-") && (retention < 0 || retention > THIRTY_DAYS)) {
            throw new PolicyViolationException("retention.ms may be at most " + THIRTY_DAYS);
        }
    }

    @Override
    public void configure(Map<String, ?> settings) {
    }

    @Override
    public void close() {
    }
}
