package kafkatest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>kafka-jars</artifactId><version>0</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>${kafka}</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>${kafka}</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
`

// ProjectRoot returns the folder that holds go.mod.
func ProjectRoot() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding go.mod: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
}

// classpath returns a release's jars, which Maven fetches into .cache on first use.
func classpath(version string) (string, error) {
	if _, err := exec.LookPath("javac"); err != nil {
		return "", errors.New("real Kafka needs a JDK, 17 or later, on PATH: apt install default-jdk-headless, or brew install openjdk")
	}
	root, err := ProjectRoot()
	if err != nil {
		return "", err
	}
	jars := filepath.Join(root, ".cache", "kafka", version)
	if _, err := os.Stat(jars); err != nil {
		if err := fetchJars(version, jars); err != nil {
			return "", err
		}
	}
	return filepath.Join(jars, "*"), nil
}

func fetchJars(version, destination string) error {
	if _, err := exec.LookPath("mvn"); err != nil {
		return errors.New("fetching Kafka needs Maven on PATH: apt install maven, or brew install maven")
	}
	if err := os.MkdirAll(filepath.Dir(destination), 0o755); err != nil {
		return err
	}
	// Fetch beside the destination and rename, so that it is never half there.
	work, err := os.MkdirTemp(filepath.Dir(destination), "fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), []byte(pom), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Fetching Kafka %s from Maven Central...\n", version)
	maven := exec.Command("mvn", "--quiet", "--batch-mode", "-Dkafka="+version, "-DincludeScope=runtime", "-DoutputDirectory=jars",
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies")
	maven.Dir = work
	if out, err := maven.CombinedOutput(); err != nil {
		return fmt.Errorf("fetching Kafka %s (a full release number, such as %s): %w\n%s", version, DefaultVersion, err, out)
	}
	if err := os.Rename(filepath.Join(work, "jars"), destination); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}
