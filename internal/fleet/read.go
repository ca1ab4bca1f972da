package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Query is a plan to read.
type Query struct {
	Selection Selection
	// Spec has the targets of every group, unless there is a Restore, and how to aim them.
	Spec    request.Spec
	Restore *Restore
	// ExcludeTopics are in order.
	ExcludeTopics []string
	// Screen says which groups cannot be named.
	Screen func(ids []string) kafka.Failures
	// Budget is for each step, and for each wave of groups.
	Budget time.Duration
}

// asked has a digest that is stored, so the JSON that it is made from must not change.
func (q Query) asked() (Request, error) {
	targets, err := json.Marshal(struct {
		Topics    map[string]request.TopicTarget `json:"topics,omitempty"`
		AllTopics *request.TopicTarget           `json:"all_topics,omitempty"`
		Restore   *Restore                       `json:"restore,omitempty"`
		Excluded  []string                       `json:"exclude_topics,omitempty"`
	}{q.Spec.Topics, q.Spec.AllTopics, q.Restore, q.ExcludeTopics})
	return Request{
		Selection: q.Selection, Targets: fmt.Sprintf("%x", sha256.Sum256(targets)), Undoes: q.Spec.Undoes(),
		Direction: q.Spec.Direction, Clamp: q.Spec.Clamp, AllowActiveSource: q.Spec.AllowActiveSource,
		LeavesSettings: q.Restore != nil && q.Restore.LeavesSettings,
	}, err
}

// Read returns a plan, and how a first run would take it. Whatever is wrong with a group is in those, and no error.
func (e *Engine) Read(ctx context.Context, query Query) (*Plan, Preview, error) {
	var remarks Remarks
	if query.Restore != nil {
		saved := slices.Sorted(maps.Keys(query.Restore.Backup.Groups))
		query.Selection.remarkOn(saved, &remarks)
		query.Selection = Selection{IDs: append([]string{}, query.Selection.among(saved)...)}
	}
	asked, err := query.asked()
	if err != nil {
		return nil, Preview{}, err
	}
	limited, cancel := context.WithTimeout(ctx, query.Budget)
	defer cancel()
	specs, preview, err := e.specsFor(limited, query, remarks)
	if err != nil {
		return nil, Preview{}, err
	}
	groups := slices.Sorted(maps.Keys(specs))
	if err := backup.CheckSize(len(groups), 0); err != nil {
		return nil, Preview{}, err
	}
	moment := e.Resets.Now(limited)
	e.readRuns(limited, groups, asked.Undoes...)
	if query.Selection.IDs == nil {
		if groups, err = e.keepToTopicsRead(ctx, query, specs, &preview); err != nil {
			return nil, Preview{}, err
		}
	}

	read, err := e.pinAll(ctx, groups, specs, moment, query.Budget)
	if err != nil {
		return nil, Preview{}, err
	}
	preview.Groups = read.previews
	e.foreseeRejections(ctx, preview.Groups, query.Budget)
	e.findSkippedTransactions(ctx, preview.Groups, query.Budget)
	if query.Restore == nil {
		remarkOnExclusions(query, read.listed, &preview.Remarks)
	}

	if len(groups) > 0 && !slices.ContainsFunc(preview.Groups, func(g GroupPreview) bool { return !g.IsIdle }) {
		preview.Problems = append(preview.Problems, Problem{Kind: NothingToUndo, Name: asked.Undoes[0]})
	}
	header := Header{Format: planFormat, Request: asked, Groups: len(groups), Total: preview.Total(), ByTime: preview.ByTime, Problems: preview.Problems, Unread: preview.Unread, Logs: read.logs, Remarks: preview.Remarks}
	header.Excluded = query.ExcludeTopics
	if query.Restore != nil {
		header.RestoresIn, header.Renames = preview.ClusterID, query.Restore.Renames
		header.Settings = query.Restore.settingsByGroup(groupsWithTargets(specs))
	}
	plan, err := newPlan(header, read.pins)
	return plan, preview, err
}

// remarkOnExclusions names each excluded topic that would have had no target anyway. listed has those that all_topics stands for.
func remarkOnExclusions(query Query, listed map[string]bool, remarks *Remarks) {
	for _, topic := range query.ExcludeTopics {
		if _, isNamed := query.Spec.Topics[topic]; !isNamed && !listed[topic] {
			remarks.add(NothingExcluded, topic)
		}
	}
}

// specsFor has none if the fleet as a whole has a problem with its backup.
func (e *Engine) specsFor(ctx context.Context, query Query, remarks Remarks) (map[string]request.Spec, Preview, error) {
	groups, problems, err := e.findGroups(ctx, query, &remarks)
	if err != nil {
		return nil, Preview{}, err
	}
	specs := make(map[string]request.Spec, len(groups))
	shared := query.Spec.Without(query.ExcludeTopics)
	for _, group := range groups {
		spec := shared
		spec.Group = group
		specs[group] = spec
	}
	preview := Preview{Problems: problems, Remarks: remarks}
	if query.Restore != nil {
		err = e.aimAtBackup(ctx, query, specs, &preview)
	}
	return specs, preview, err
}

func (e *Engine) findGroups(ctx context.Context, query Query, remarks *Remarks) (groups []string, problems []Problem, err error) {
	groups = query.Selection.IDs
	if groups == nil {
		listing, err := e.Cluster.ListShareGroups(ctx)
		if err != nil {
			return nil, nil, err
		}
		groups = slices.Sorted(maps.Keys(listing.States))
		for _, place := range slices.Sorted(maps.Keys(listing.Gaps)) {
			problems = append(problems, Problem{Kind: Unlisted, Name: place, Err: listing.Gaps[place]})
		}
	}
	query.Selection.remarkOn(groups, remarks)
	groups = query.Selection.among(groups)
	if len(groups) == 0 {
		return nil, append(problems, query.noMatch()), nil
	}

	for _, source := range query.Spec.Sources() {
		if slices.Contains(groups, source) {
			problems = append(problems, Problem{Kind: OwnSource, Name: source})
		}
	}
	refused := query.Screen(groups)
	for _, group := range slices.Sorted(maps.Keys(refused)) {
		problems = append(problems, Problem{Kind: BadID, Name: group, Err: refused[group]})
	}
	return slices.DeleteFunc(groups, func(group string) bool { return refused[group] != nil }), problems, nil
}
