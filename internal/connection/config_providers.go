package connection

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// variable is Kafka's ${provider:[path:]key}.
var variable = regexp.MustCompile(`\$\{([^}]*?):(?:([^}]*?):)?([^}]*?)\}`)

var plainVariable = regexp.MustCompile(`^\$\{\w+:\w+\}$`)

// expandVariables does the work of Kafka's own config providers, for the settings that matter here.
func (f *propertiesFile) expandVariables(getenv func(string) string) (err error) {
	providers := splitList(f.values["config.providers"])
	for _, key := range f.keys("bootstrap.servers", "metadata.broker.list", "client.id", "security.", "ssl.", "sasl.") {
		f.values[key] = trimLikeKafka(variable.ReplaceAllStringFunc(f.values[key], func(text string) string {
			parts := variable.FindStringSubmatch(text)
			if !slices.Contains(providers, parts[1]) {
				return text
			}
			if !plainVariable.MatchString(text) {
				text = "${" + parts[1] + ":...}" // With a brace missing, it can reach over a password.
			}
			value, failure := f.provide(parts[1], setting{fromFile, text + " of " + key, parts[2]}, parts[3], getenv)
			err = cmp.Or(err, failure)
			return value
		}))
	}
	return err
}

// provide fails where Kafka would leave the variable as text, to be sent as a password.
func (f *propertiesFile) provide(provider string, path setting, key string, getenv func(string) string) (string, error) {
	const own = "org.apache.kafka.common.config.provider."
	prefix := "config.providers." + provider
	class, pattern, paths := f.get(prefix+".class"), f.get(prefix+".param.allowlist.pattern"), f.get(prefix+".param.allowed.paths")
	switch {
	case isClass(class.value, own+"EnvVarConfigProvider"):
		if allowed, err := regexp.MatchString("^(?:"+cmp.Or(pattern.value, ".*")+")$", key); err != nil || !allowed {
			return "", path.problem("is not allowed by "+pattern.name, "Use a variable that the pattern matches.")
		}
		if path.value != "" || getenv(key) == "" {
			return "", path.problem("names no variable that is set", "Set it in Terraform's environment, and write it as ${"+provider+":NAME}.")
		}
		return getenv(key), nil
	case isClass(class.value, own+"FileConfigProvider"):
		if err := checkAllowed(path, paths); err != nil {
			return "", err
		}
		return readProperty(path, key)
	case isClass(class.value, own+"DirectoryConfigProvider"):
		if path.value = filepath.Join(path.value, key); filepath.Base(key) != key {
			return "", path.problem("does not end in a file's name", "Write it as ${"+provider+":directory:name}.")
		}
		if err := checkAllowed(path, paths); err != nil {
			return "", err
		}
		return path.readText(unicode.UTF8)
	case class.isSet():
		return "", class.problem("is "+class.value+", a Java class that the provider can't run",
			"Use Kafka's EnvVarConfigProvider, FileConfigProvider or DirectoryConfigProvider in a copy of the file.")
	}
	return "", path.problem("needs "+prefix+".class", "Set it to a class such as "+own+"EnvVarConfigProvider.")
}

func readProperty(path setting, key string) (string, error) {
	content, err := path.readFile()
	if err != nil {
		return "", err
	}
	file, err := parseProperties(path, content, unicode.UTF8)
	if err != nil {
		return "", err
	}
	if !file.lookup(key).isSet() {
		return "", path.problem("names a key that its file does not have", "Add that key to the file.")
	}
	return file.values[key], nil
}

func checkAllowed(path, allowed setting) error {
	holds := func(directory string) bool {
		relative, err := filepath.Rel(strings.TrimSpace(directory), path.value)
		return err == nil && filepath.IsLocal(relative)
	}
	if allowed.isSet() && !slices.ContainsFunc(strings.Split(allowed.value, ","), holds) {
		return path.problem("is outside "+allowed.name, "Use a file within those paths.")
	}
	return nil
}
