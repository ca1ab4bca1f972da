import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Forbids a setting, as a managed service does, in topics whose name starts with "managed-". */
public class ManagedTopics implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata topic) {
        if (topic.topic().startsWith("managed-") && topic.configs().containsKey("unclean.leader.election.enable")) {
            throw new PolicyViolationException("unclean.leader.election.enable cannot be set here");
        }
    }

    @Override
    public void configure(Map<String, ?> settings) {
    }

    @Override
    public void close() {
    }
}
