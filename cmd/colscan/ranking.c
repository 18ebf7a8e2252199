#include "colscan/ranking.h"

#include "base/pool.h"

#include <stdlib.h>

enum { MOST_TASKS = 256, MOST_DIGIT_BITS = 11, LEAST_DIGIT_BITS = 3 };

typedef struct {
    GroupTable *table;
    uint32_t aggregate;
    Samples *runs;
    size_t run_count;
    size_t *ends; /* for each run, where each group's samples end */
    uint32_t task_groups;
} Ranking;

typedef struct {
    Sample *start, *end;
} Stretch;

/* A counting sort. */
static bool gather_groups(void *context, size_t run, unsigned worker, Error *error) {
    (void)worker;
    const Ranking *ranking = context;
    Buffer *list = &ranking->runs[run].list, gathered = {0};
    size_t *ends = ranking->ends + run * ranking->table->count;
    Sample *to = buffer_extend(&gathered, list->size);
    if (!to)
        return error_memory(error);
    BUFFER_EACH (Sample, sample, list)
        ends[sample->group]++;
    for (size_t group = 0, start = 0; group < ranking->table->count; group++) {
        size_t size = ends[group];
        ends[group] = start;
        start += size;
    }
    BUFFER_EACH (Sample, sample, list)
        to[ends[sample->group]++] = *sample;
    buffer_free(list);
    *list = gathered;
    return true;
}

/* What is still in question for one group. */
typedef struct {
    Stretch *stretches;
    size_t stretch_count, size;
    uint64_t total; /* of their counts */
    int64_t low, high;
    int64_t above; /* the least of the words that were ruled out as too high */
} Search;

static void measure(Search *search) {
    int64_t low = INT64_MAX, high = INT64_MIN;
    uint64_t total = 0;
    search->size = 0;
    for (const Stretch *stretch = search->stretches; stretch < search->stretches + search->stretch_count; stretch++) {
        search->size += (size_t)(stretch->end - stretch->start);
        for (const Sample *sample = stretch->start; sample < stretch->end; sample++) {
            low = MIN(low, sample->word);
            high = MAX(high, sample->word);
            total += sample->count;
        }
    }
    search->low = low;
    search->high = high;
    search->total = total;
}

/* Keeps the samples that share their leading bits with the one at `*place`, and makes that its place among them. */
static void narrow(Search *search, uint64_t *place) {
    const uint64_t low = (uint64_t)search->low;
    const int bits = MIN(MAX(63 - __builtin_clzll(search->size), LEAST_DIGIT_BITS), MOST_DIGIT_BITS);
    const int shift = MAX(64 - __builtin_clzll((uint64_t)search->high - low) - bits, 0);
    const Stretch *end = search->stretches + search->stretch_count;
    uint64_t counts[1 << MOST_DIGIT_BITS], digit = 0;
    memset(counts, 0, sizeof *counts << bits);
    for (const Stretch *stretch = search->stretches; stretch < end; stretch++)
        for (const Sample *sample = stretch->start; sample < stretch->end; sample++)
            counts[((uint64_t)sample->word - low) >> shift] += sample->count;
    while (*place >= counts[digit])
        *place -= counts[digit++];
    int64_t above = search->above;
    for (Stretch *stretch = search->stretches; stretch < end; stretch++) {
        Sample *kept = stretch->start;
        for (const Sample *sample = kept, *stop = stretch->end; sample < stop; sample++) {
            int64_t word = sample->word;
            uint64_t own = ((uint64_t)word - low) >> shift;
            above = MIN(above, own > digit ? word : INT64_MAX);
            *kept = *sample;
            kept += own == digit;
        }
        stretch->end = kept;
    }
    search->above = above;
}

static bool rank_group(const Ranking *ranking, uint32_t group, Folding *folding) {
    Stretch stretches[MOST_SAMPLE_RUNS];
    Search search = {stretches, ranking->run_count, .above = INT64_MAX};
    for (size_t run = 0; run < ranking->run_count; run++) {
        Sample *samples = BUFFER_ITEMS(&ranking->runs[run].list, Sample);
        const size_t *ends = ranking->ends + run * ranking->table->count;
        stretches[run] = (Stretch){samples + (group ? ends[group - 1] : 0), samples + ends[group]};
    }
    measure(&search);
    if (!search.total)
        return true;
    const Aggregate *aggregate = folding->expr->aggregate;
    void *state = group_table_state(ranking->table, ranking->aggregate, group);
    uint64_t total = search.total, wanted = aggregate->find_place(folding->expr, total), place = wanted;
    for (; search.low < search.high; measure(&search))
        narrow(&search, &place);
    /* The lower values need not be told apart from the wanted one, nor the higher ones from the next. */
    uint64_t up_to = wanted - place + search.total;
    Value item = samples_value(ranking->runs, search.low);
    Value next = samples_value(ranking->runs, search.above);
    return aggregate->take_item(folding, state, &item, up_to) &&
           (up_to == total || aggregate->take_item(folding, state, &next, total - up_to));
}

static bool rank_groups(void *context, size_t task, unsigned worker, Error *error) {
    (void)worker;
    const Ranking *ranking = context;
    Folding folding = {&(Evaluator){.error = error}, .expr = ranking->table->aggregates[ranking->aggregate]};
    size_t end = MIN((task + 1) * ranking->task_groups, ranking->table->count);
    for (size_t group = task * ranking->task_groups; group < end; group++)
        if (!rank_group(ranking, (uint32_t)group, &folding))
            return false;
    return true;
}

static bool rank_aggregate(GroupTable *table, uint32_t aggregate, unsigned threads, Error *error) {
    const Buffer *runs = &table->columns[aggregate].items.runs;
    Ranking ranking = {table, aggregate, BUFFER_ITEMS(runs, Samples), BUFFER_COUNT(runs, Samples),
                       .task_groups = table->count / MOST_TASKS + 1};
    if (!ranking.run_count)
        return true;
    threads = ranking.runs->list.size > MIB ? threads : 1;
    ranking.ends = calloc(ranking.run_count * table->count, sizeof *ranking.ends);
    bool ranked = (ranking.ends || error_memory(error)) &&
                  pool_for_each(gather_groups, ranking.run_count, &ranking, threads, error) &&
                  pool_for_each(rank_groups, table->count / ranking.task_groups + 1, &ranking, threads, error);
    free(ranking.ends);
    return ranked;
}

bool ranking_run(GroupTable *table, unsigned threads, Error *error) {
    for (uint32_t i = 0; i < table->aggregate_count; i++) {
        if (!rank_aggregate(table, i, threads, error))
            return false;
        group_items_clear(&table->columns[i].items);
    }
    return true;
}
