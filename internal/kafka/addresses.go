package kafka

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// knownAddresses lists the advertised addresses, then the other seeds.
func (c *Client) knownAddresses() []string {
	addresses := c.advertisedAddresses()
	for _, seed := range c.config.Seeds {
		if !slices.Contains(addresses, seed) {
			addresses = append(addresses, seed)
		}
	}
	return addresses
}

func (c *Client) advertisedAddresses() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.advertised)
}

func addressesOf(metadata *kmsg.MetadataResponse) []string {
	addresses := make([]string, len(metadata.Brokers))
	for i, b := range metadata.Brokers {
		addresses[i] = hostPort(b.Host, b.Port)
	}
	return addresses
}

// startFromSeeds forgets the advertised brokers, until a seed names them again.
func (c *Client) startFromSeeds() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advertised = nil
}

func (c *Client) learnBrokers(metadata *kmsg.MetadataResponse) {
	addresses := addressesOf(metadata)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.advertised) > 0 {
		addresses = startingAt(addresses, c.advertised[0])
	}
	c.advertised = addresses
}

// prefer makes address the first to be asked.
func (c *Client) prefer(address string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advertised = startingAt(c.advertised, address)
}

// askAnother moves on from the preferred broker, whose view may be stale.
func (c *Client) askAnother() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.advertised) > 1 {
		c.advertised = startingAt(c.advertised, c.advertised[1])
	}
}

func startingAt(addresses []string, first string) []string {
	i := max(slices.Index(addresses, first), 0)
	return slices.Concat(addresses[i:], addresses[:i])
}
