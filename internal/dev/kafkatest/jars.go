package kafkatest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// pomOf lists some of a Kafka release's artifacts, and a logger.
func pomOf(version string, artifacts []string) string {
	const dependency = "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>"
	dependencies := fmt.Sprintf(dependency, "org.slf4j", "slf4j-simple", "1.7.36")
	for _, artifact := range artifacts {
		dependencies += fmt.Sprintf(dependency, "org.apache.kafka", artifact, version)
	}
	return `<project><modelVersion>4.0.0</modelVersion><groupId>local</groupId><artifactId>kafka-jars</artifactId><version>0</version>` +
		"<dependencies>" + dependencies + "</dependencies></project>"
}

// ProjectRoot returns the folder that holds go.mod.
func ProjectRoot() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding go.mod: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
}

// classpath returns the jars of a release's broker and tools.
func classpath(version string) (string, error) {
	return jarsOf(version, version, "kafka_2.13", "kafka-tools")
}

// jarsOf has Maven fetch them into a folder of .cache on first use.
func jarsOf(folder, version string, artifacts ...string) (string, error) {
	if _, err := exec.LookPath("javac"); err != nil {
		return "", errors.New("real Kafka needs a JDK, 17 or later, on PATH: apt install default-jdk-headless, or brew install openjdk")
	}
	root, err := ProjectRoot()
	if err != nil {
		return "", err
	}
	jars := filepath.Join(root, ".cache", "kafka", folder)
	if _, err := os.Stat(jars); err != nil {
		if err := fetchJars(version, artifacts, jars); err != nil {
			return "", err
		}
	}
	return filepath.Join(jars, "*"), nil
}

func fetchJars(version string, artifacts []string, destination string) error {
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
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), []byte(pomOf(version, artifacts)), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Fetching Kafka %s from Maven Central...\n", version)
	maven := exec.Command("mvn", "--quiet", "--batch-mode", "-DincludeScope=runtime", "-DoutputDirectory=jars",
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
