package kafkatest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Identity makes the simulated cluster pass for one that no longer exists. What a
// release stored there then opens unchanged, with the IDs and their digests in it.
type Identity struct {
	ClusterID string
	// Topics exist from the start, and are empty.
	Topics []KnownTopic
	// Folder is an empty one, for the cluster's data.
	Folder string
}

// KnownTopic is a topic of an [Identity].
type KnownTopic struct {
	Name string
	// ID is in base64, as Kafka prints it.
	ID         string
	Partitions int
	Settings   map[string]string
}

// save writes the files from which kfake restarts, which is the only way to choose a topic's ID there.
func (i Identity) save() error {
	type savedTopic struct {
		Name       string            `json:"name"`
		ID         []byte            `json:"id"`
		Partitions int               `json:"partitions"`
		Replicas   int               `json:"replicas"`
		Configs    map[string]string `json:"configs"`
	}
	var topics []savedTopic
	for _, topic := range i.Topics {
		id, err := base64.RawURLEncoding.DecodeString(topic.ID)
		if err != nil || len(id) != 16 {
			return fmt.Errorf("%q is not a topic's ID", topic.ID)
		}
		topics = append(topics, savedTopic{topic.Name, id, topic.Partitions, 1, topic.Settings})
	}
	return errors.Join(
		saveJSON(filepath.Join(i.Folder, "meta.json"), map[string]string{"cluster_id": i.ClusterID}),
		saveJSON(filepath.Join(i.Folder, "topics.json"), map[string][]savedTopic{"topics": topics}),
	)
}

func saveJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
