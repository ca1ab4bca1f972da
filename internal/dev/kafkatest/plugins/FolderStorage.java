import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;

/**
 * Tiered storage in a folder. The file "TOPIC.delay" there has two numbers of milliseconds: how long
 * a read of a cold segment takes, and how long the segment then stays warm.
 */
public class FolderStorage implements RemoteStorageManager {
    private final Map<Path, Long> warmUntil = new ConcurrentHashMap<>();
    private Path folder;

    @Override
    public void configure(Map<String, ?> settings) {
        folder = Path.of(settings.get("folder").toString());
    }

    private Path file(RemoteLogSegmentMetadata segment, Object part) {
        return folder.resolve(segment.remoteLogSegmentId().id() + "." + part);
    }

    @Override
    public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(RemoteLogSegmentMetadata segment, LogSegmentData data)
            throws RemoteStorageException {
        try {
            Files.copy(data.logSegment(), file(segment, "log"));
            Files.copy(data.offsetIndex(), file(segment, IndexType.OFFSET));
            Files.copy(data.timeIndex(), file(segment, IndexType.TIMESTAMP));
            Files.copy(data.producerSnapshotIndex(), file(segment, IndexType.PRODUCER_SNAPSHOT));
            if (data.transactionIndex().isPresent()) {
                Files.copy(data.transactionIndex().get(), file(segment, IndexType.TRANSACTION));
            }
            byte[] epochs = new byte[data.leaderEpochIndex().remaining()];
            data.leaderEpochIndex().duplicate().get(epochs);
            Files.write(file(segment, IndexType.LEADER_EPOCH), epochs);
        } catch (IOException e) {
            throw new RemoteStorageException(e);
        }
        return Optional.empty();
    }

    @Override
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int first) throws RemoteStorageException {
        return fetchLogSegment(segment, first, segment.segmentSizeInBytes() - 1);
    }

    @Override
    public InputStream fetchLogSegment(RemoteLogSegmentMetadata segment, int first, int last) throws RemoteStorageException {
        try {
            waitIfCold(segment);
            return new ByteArrayInputStream(Files.readAllBytes(file(segment, "log")), first, last - first + 1);
        } catch (IOException | InterruptedException e) {
            throw new RemoteStorageException(e);
        }
    }

    private void waitIfCold(RemoteLogSegmentMetadata segment) throws IOException, InterruptedException {
        Path delay = folder.resolve(segment.topicIdPartition().topic() + ".delay");
        Path log = file(segment, "log");
        if (Files.exists(delay) && warmUntil.getOrDefault(log, 0L) <= System.currentTimeMillis()) {
            String[] millis = Files.readString(delay).split(" ");
            Thread.sleep(Long.parseLong(millis[0]));
            warmUntil.put(log, System.currentTimeMillis() + Long.parseLong(millis[1]));
        }
    }

    @Override
    public InputStream fetchIndex(RemoteLogSegmentMetadata segment, IndexType type) throws RemoteStorageException {
        try {
            return Files.newInputStream(file(segment, type));
        } catch (IOException e) {
            throw new RemoteResourceNotFoundException(e);
        }
    }

    @Override
    public void deleteLogSegmentData(RemoteLogSegmentMetadata segment) {
        // The folder goes with the cluster.
    }

    @Override
    public void close() {
    }
}
