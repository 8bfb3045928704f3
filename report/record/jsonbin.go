package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// With "--jsonbin FILE", nvbench writes each state's times in seconds to FILE-bin/N.bin,
// as bare little-endian float32s, and the GPU's clock rates to FILE-freqs-bin.
const (
	sampleFolderSuffix = "-bin"
	sampleSize         = 4
	// meanTolerance is twice what rounding each time to a float32 can do to their mean.
	meanTolerance = 0x1p-23
)

var errOtherRun = errors.New("it differs from the JSON's count or mean, so its folder is taken for another run's")

// A sampleFile is what a state says of its file. The count is 0 if nvbench could not write one.
type sampleFile struct {
	folder, name string
	count        int64
}

// newSampleFile keeps only the end of the recorded path. Older versions
// record it as it was typed, which says nothing of where the file is now.
func newSampleFile(recorded string, count int64) sampleFile {
	folder, name := path.Split(strings.ReplaceAll(recorded, `\`, "/"))
	return sampleFile{path.Base(folder), name, count}
}

func isSampleFolder(folder string) bool {
	if !strings.HasSuffix(folder, sampleFolderSuffix) {
		return false
	}
	entries, _ := os.ReadDir(folder) // one that cannot be listed is reported as any other folder
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".bin" })
}

// useSampleFiles replaces each mean time with the times behind it. The state's other rows
// still have one sample, which nothing can decide, so they leave the verdict to that row.
func (doc *document) useSampleFiles(results []Result) {
	if len(doc.sampleFiles) == 0 {
		return
	}
	samples, err := doc.findSamples(results)
	if err != nil {
		doc.warn(doc.run, 0, fmt.Sprintf("%d of %d states have only their mean, without nvbench's sample files: %v",
			len(doc.sampleFiles)-len(samples), len(doc.sampleFiles), err))
	}
	for i, r := range results {
		switch times := samples[r.Name]; {
		case times == nil:
		case r.Unit == Seconds:
			results[i].Samples = times
		default:
			results[i].Advisory = true
		}
	}
}

// findSamples returns the times by the name of their state, and the reason if some are lacking.
// The folder has the JSON's present name if both were renamed, and otherwise the recorded one.
func (doc *document) findSamples(results []Result) (map[string][]float64, error) {
	if doc.path == "" {
		return nil, errors.New("give the JSON by its path, so that they can be found beside it")
	}
	parent, name := filepath.Split(doc.path)
	root, err := os.OpenRoot(parent + ".")
	if err != nil {
		return nil, err
	}
	defer root.Close()
	ownFolder := strings.TrimSuffix(name, ".gz") + sampleFolderSuffix
	samples, ownErr := doc.readSampleFolder(root, results, func(sampleFile) string { return ownFolder })
	if len(samples) > 0 {
		return samples, ownErr
	}
	samples, err = doc.readSampleFolder(root, results, func(f sampleFile) string { return f.folder })
	if len(samples) == 0 && errors.Is(err, fs.ErrNotExist) {
		err = ownErr
	}
	return samples, err
}

// readSampleFolder takes nothing from a folder that has a file of another run. GPU timers tick
// so coarsely that among many states of two runs, some have the same count and mean by chance.
func (doc *document) readSampleFolder(root *os.Root, results []Result, folder func(sampleFile) string) (samples map[string][]float64, first error) {
	samples = map[string][]float64{}
	for _, r := range results {
		file, named := doc.sampleFiles[r.Name]
		if !named || r.Unit != Seconds || len(r.Samples) != 1 {
			continue
		}
		name := path.Join(folder(file), file.name)
		times, err := doc.readTimes(root, name, file.count, r.Samples[0])
		if err == nil {
			samples[r.Name] = times
			continue
		}
		if withPath, ok := errors.AsType[*fs.PathError](err); ok {
			err = withPath.Err // the path is input, and needs quoting
		}
		err = fmt.Errorf("%s: %w", excerpt(name), err)
		if errors.Is(err, errOtherRun) {
			return nil, err
		}
		if first == nil {
			first = err
		}
	}
	return samples, first
}

func (in *input) readTimes(root *os.Root, name string, count int64, mean float64) ([]float64, error) {
	if count <= 0 {
		return nil, errors.New("nvbench recorded no file for a state")
	}
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size()/sampleSize < count:
		return nil, fmt.Errorf("it has only %d of %d samples", info.Size()/sampleSize, count)
	case info.Size() != count*sampleSize:
		return nil, errOtherRun
	case info.Size() > maxSampleBytes-in.sampleBytes:
		return nil, fmt.Errorf("the files are larger than the limit of %d MiB in all", maxSampleBytes>>20)
	}
	in.sampleBytes += info.Size()
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	times, sum := make([]float64, count), 0.0
	for i := range times {
		times[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[i*sampleSize:])))
		sum += times[i]
	}
	// A NaN fails both comparisons.
	if slices.Min(times) >= 0 && math.Abs(sum/float64(count)-mean) <= meanTolerance*mean {
		return times, nil
	}
	return nil, errOtherRun
}
