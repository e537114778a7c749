package simulation

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"logpond/catalog"
	"logpond/store"
	"logpond/store/storetest"
	"logpond/warehouse"
)

// simulation is writers, passes of upkeep, readers and DELETE on one table.
// Every store call takes a fake time that the seed decides. The clock moves only
// when all goroutines wait, so that alone decides how the calls interleave.
type simulation struct {
	*world
	seed  uint64
	store store.Store // the disk, unless a rule is being broken
	hosts []string
	end   time.Time
	// The chances that a call goes wrong: a write, a commit, and the call after one that went wrong.
	trouble, commitTrouble, moreTrouble float64

	pointerStalled atomic.Bool // so _last_checkpoint may have gone back

	mu      sync.Mutex
	history []string // in order of time
	failure error
}

// simulate returns what happened, and the first thing that was wrong.
func simulate(t *testing.T, seed uint64, wrap func(store.Store) store.Store) (history []string, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // it sets the number of workers
	uuid.SetRand(new(idSource))
	defer uuid.SetRand(nil)
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(seed, 0))
		grace := pick(random, 8*time.Minute, time.Hour) // shorter and longer than a checkpoint is kept
		s := &simulation{
			world: newWorld(t, t.TempDir(), grace, pick(random, 0, 4*grace)), seed: seed,
			hosts: []string{"a", "b", "c", "d", "e"}[:pick(random, 1, 2, 5)], end: time.Now().Add(14 * grace),
			trouble: pick(random, 0.01, 0.05, 0.12), commitTrouble: pick(random, 0.05, 0.2, 0.4), moreTrouble: pick(random, 0, 0.3, 0.6),
		}
		s.store = wrap(s.disk)
		var actors sync.WaitGroup
		start := func(role string, count int, pause time.Duration, act func(*actor) error) {
			for i := range count {
				actors.Go(func() { s.newActor(role, i).run(pause, act) })
			}
		}
		start("writer", pick(random, 3, 5), pick(random, grace/2, 3*grace/2), (*actor).logAndIngest)
		start("upkeep", pick(random, 1, 3), grace*2/3, (*actor).doUpkeep)
		start("reader", 1, grace, func(a *actor) error { return a.read(a.catalog, a.faulty) })
		start("newcomer", 2, grace, (*actor).readSlowly)
		start("verifier", 1, 2*grace, func(a *actor) error { return a.verify(a.process) })
		start("deleter", pick(random, 0, 0, 0, 1), 4*grace, (*actor).deleteSome)
		actors.Wait()
		if s.failure == nil {
			s.fail("at the end", s.finish())
		}
		history, err = s.history, s.failure
	})
	return history, err
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func upTo(random *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(d)))
}

// idSource makes UUIDs whose order depends on the fake time alone, and not on which goroutine asks first.
type idSource struct {
	mu    sync.Mutex
	count uint64
}

func (s *idSource) Read(id []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	return copy(id, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, xxh3.HashString(clock(time.Now()))), s.count)), nil
}

var uniquePart = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|[A-Z2-7]{26}`)

// steady drops from a text what differs between two runs of a seed.
func steady(text string) string {
	if !strings.Contains(text, "part-") && !strings.Contains(text, ".tmp") {
		return text
	}
	return uniquePart.ReplaceAllString(text, "*")
}

func (s *simulation) note(parts ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.history = append(s.history, clock(time.Now())+" "+strings.Join(parts, " "))
	}
}

func (s *simulation) fail(who string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.failure == nil {
		s.failure = fmt.Errorf("%s %s: %w", clock(time.Now()), who, err)
	}
}

func (s *simulation) isOver() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure != nil || time.Now().After(s.end)
}

// finish loads what is left, so that the model knows of every line whether it must be there.
func (s *simulation) finish() error {
	process := s.start(s.disk)
	defer process.Close()
	for _, host := range s.hosts {
		s.write(host, "last", true, time.Now())
		if err := s.ingest(process, host); err != nil {
			return err
		}
	}
	return s.settle()
}

// actor is a process that does one job again and again, and restarts after a crash.
type actor struct {
	*simulation
	name    string
	number  int // among those of its role
	random  *rand.Rand
	faulty  *storetest.Faulty
	process *warehouse.Warehouse
	catalog *catalog.Catalog

	inSpell atomic.Bool
}

func (s *simulation) newActor(role string, number int) *actor {
	name := fmt.Sprint(role, number)
	return &actor{simulation: s, name: name, number: number, random: rand.New(rand.NewPCG(s.seed, xxh3.HashString(name)))}
}

func (a *actor) restart() {
	a.faulty = &storetest.Faulty{Store: a.store, Before: a.before, After: a.after}
	a.process, a.catalog = a.start(a.view()), catalog.New(a.view())
}

// view makes every fourth seed take the catalog's ways for S3.
func (a *actor) view() store.Store {
	if a.seed%4 == 3 {
		return storetest.AsFlat(a.faulty)
	}
	return a.faulty
}

func (a *actor) run(pause time.Duration, act func(*actor) error) {
	a.restart()
	for time.Sleep(upTo(a.random, pause)); !a.isOver(); time.Sleep(upTo(a.random, 2*pause)) {
		began := time.Now()
		a.note(a.name, "begins")
		err := act(a)
		a.note(a.name, "ends:", steady(fmt.Sprint(err)))
		if !a.isExcused(err, time.Since(began)) {
			a.fail(a.name, err)
		}
		if time.Since(began) > a.grace {
			a.fail("an audit", a.audit())
		}
		if a.faulty.HasCrashed() || a.random.IntN(8) == 0 {
			a.fail(a.name, a.process.Close())
			a.restart()
		}
	}
	a.fail(a.name, a.process.Close())
}

// isExcused allows the errors that docs/upkeep.md does.
func (a *actor) isExcused(err error, took time.Duration) bool {
	switch {
	case errors.Is(err, errWrongRows):
		return false
	case errors.Is(err, catalog.ErrNoTable):
		return len(a.choose(func(l line) bool { return by(l.in, time.Now().Add(-took)) })) == 0
	case errors.Is(err, catalog.ErrPointer):
		return a.pointerStalled.Load()
	case errors.Is(err, catalog.ErrStalled):
		return took > a.grace/2
	case errors.Is(err, fs.ErrNotExist):
		return took > a.grace
	}
	return err == nil || errors.Is(err, storetest.ErrInjected)
}

func (a *actor) logAndIngest() error {
	// With as many hosts as writers, nobody else makes up for a writer's lost commit.
	host := a.hosts[a.number%len(a.hosts)]
	times := make([]time.Time, 1+a.random.IntN(3))
	for i := range times {
		times[i] = time.Now().Add(-upTo(a.random, pick(a.random, time.Second, time.Second, time.Second, 6*a.grace)))
	}
	rotation := time.Until(a.end) / (5 * a.grace)
	a.write(host, fmt.Sprint("log.", int(rotation)), a.random.IntN(4) > 0, times...)
	return a.ingest(a.process, host)
}

// readSlowly opens the table afresh, and is in for trouble from its first call.
func (a *actor) readSlowly() error {
	a.inSpell.Store(true)
	return a.read(catalog.New(a.view()), a.faulty)
}

func (a *actor) doUpkeep() error {
	_, err := a.upkeep(a.process, a.random.IntN(2) == 0)
	return err
}

func (a *actor) deleteSome() error {
	present := a.choose(func(l line) bool { return !l.in.IsZero() && l.out.IsZero() })
	if len(present) == 0 {
		return nil
	}
	return a.delete(a.process, []int{pick(a.random, present...), pick(a.random, present...)})
}

// dice gives a call its own random numbers, since a process makes calls from several goroutines.
func (a *actor) dice(op storetest.Op, stage string) *rand.Rand {
	return rand.New(rand.NewPCG(a.seed^uint64(time.Now().UnixNano()), xxh3.HashString(a.name+stage+op.Method+steady(op.Name))))
}

// goesWrong makes trouble come in spells, which is where the rare cases are.
func (a *actor) goesWrong(op storetest.Op, dice *rand.Rand) bool {
	chance := a.trouble
	if op.IsRead() || op.Method == "Delete" { // there are many more of these
		chance /= 16
	} else if op.Method == "PutIfAbsent" {
		chance = a.commitTrouble
	}
	if a.inSpell.Load() {
		chance = max(chance, a.moreTrouble)
	}
	return dice.Float64() < chance
}

func (a *actor) stall(op storetest.Op, stage string, dice *rand.Rand) {
	d := upTo(dice, pick(dice, a.grace/2, a.grace/2, 4*a.grace, 4*a.grace, 10*a.grace))
	a.note(a.name, "stalls", stage, op.Method, steady(op.Name), "for", d.String())
	if path.Base(op.Name) == "_last_checkpoint" && op.Method == "Replace" {
		a.pointerStalled.Store(true)
	}
	time.Sleep(d)
}

func (a *actor) before(op storetest.Op) (fault storetest.Fault) {
	dice := a.dice(op, "before")
	time.Sleep(1 + upTo(dice, a.grace/2000))
	stalls, fails := a.goesWrong(op, dice), a.goesWrong(op, dice)
	if a.inSpell.Store(stalls || fails); stalls {
		a.stall(op, "before", dice)
	}
	if fails {
		fault = pick(dice, storetest.Refused, storetest.LostReply, storetest.LostReply, storetest.LostReply, storetest.Crash, storetest.CrashAfter)
	}
	if fails || !op.IsRead() {
		a.note(a.name, op.Method, steady(op.Name), string(fault))
	}
	return fault
}

func (a *actor) after(op storetest.Op) {
	switch {
	case op.Method == "PutIfAbsent" || op.Method == "Replace" && path.Base(op.Name) == "_last_checkpoint":
		a.fail("an audit", a.audit())
	case op.Method == "Delete":
		a.fail(a.name, a.checkDeletion(op.Name))
	}
	if dice := a.dice(op, "after"); dice.IntN(2) == 0 && a.goesWrong(op, dice) {
		a.stall(op, "after", dice)
	}
}
