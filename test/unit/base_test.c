#include "base/crc32c.h"
#include "base/errand.h"
#include "base/hash.h"
#include "base/pool.h"
#include "base/scan.h"
#include "base/stash.h"
#include "base/text.h"
#include "check.h"

#include <sched.h>

enum { LONGEST = 700, WORDS = LONGEST / 64 + 2 };

static void check_kernels(const ScanKernels *kernels, Slice text, Slice needle) {
    static const uint8_t bytes[] = {'a', 0, 0xff, '\n'};
    uint64_t maps[4][WORDS], any[WORDS];
    uint32_t listed[LONGEST + SCAN_SLACK];
    unsigned count = 1 + (unsigned)random_below(4);
    bool may_have_return = kernels->mark(text, bytes, count, (uint64_t *[]){maps[0], maps[1], maps[2], maps[3]}),
         unprintable = random_below(2);
    CHECK(may_have_return || !memchr(text.data, '\r', text.size));
    kernels->mark_any(text, bytes, unprintable, any);
    size_t listed_count = kernels->list(maps[0], scan_words(text.size), 5, listed), seen = 0;
    for (size_t at = 0; at < 64 * scan_words(text.size); at++) {
        bool inside = at < text.size;
        for (unsigned k = 0; k < count; k++)
            CHECK(scan_test(maps[k], at) == (inside && text.data[at] == bytes[k]));
        CHECK(scan_test(any, at) ==
              (inside && (memchr(bytes, text.data[at], 4) || (unprintable && (int8_t)text.data[at] < ' '))));
        CHECK(at > text.size || kernels->count(maps[0], at) == seen);
        CHECK(at > text.size ||
              scan_next(maps[0], at, text.size) == (seen < listed_count ? listed[seen] - 5 : text.size));
        seen += scan_test(maps[0], at);
    }
    CHECK(seen == listed_count);
    CHECK(kernels->find(text, needle) == memmem(text.data, text.size, needle.data, needle.size));
}

static void each_kernel_agrees_with_a_plain_loop(void) {
    static const Slice alphabets[] = {
        {(const uint8_t *)"ab\0\xff\n\r\x80\x1f ", 9}, {(const uint8_t *)"aaab", 4}, {NULL, 0}};
    Buffer text = {0}, needle = {0};
    for (int i = 0; i < 1500; i++) {
        text.size = needle.size = 0;
        random_text(&text, LONGEST + PADDING, alphabets[i % 3]);
        random_text(&needle, random_below(7), alphabets[i % 3]);
        Slice part = {text.data, random_below(LONGEST)};
        check_kernels(&scan_portable, part, buffer_slice(&needle));
        check_kernels(scan_kernels(), part, buffer_slice(&needle));
        CHECK(crc32c(part) == crc32c_portable(part));
    }
    CHECK(crc32c(slice_of("123456789")) == 0xe3069283);
    buffer_free(&text);
    buffer_free(&needle);
}

typedef struct {
    uint64_t jobs, fails_at, stops_at, consumed;
    _Atomic bool busy[8];
} Counting;

static Step count_out(void *context, void *job, Error *error) {
    (void)error;
    return ((PoolJob *)job)->sequence < ((Counting *)context)->jobs ? STEP_OK : STEP_END;
}

static bool dawdle(void *context, void *slot, Error *error) {
    Counting *counting = context;
    PoolJob *job = slot;
    CHECK(!counting->busy[job->worker]);
    counting->busy[job->worker] = true;
    for (uint64_t i = 0; i < job->sequence * 7 % 5; i++)
        sched_yield();
    bool waits = job->sequence % 11 == 0, has_turn = waits && pool_wait_turn(job, error);
    CHECK(!has_turn || counting->consumed == job->sequence);
    counting->busy[job->worker] = false;
    return waits == has_turn && (job->sequence < counting->fails_at || error_set(error, "%d", (int)job->sequence));
}

static Step count_in(void *context, void *job, Error *error) {
    (void)error;
    Counting *counting = context;
    CHECK(((PoolJob *)job)->sequence == counting->consumed++);
    return counting->consumed == counting->stops_at ? STEP_END : STEP_OK;
}

static void the_pool_keeps_order_and_reports_the_first_failure(void) {
    static const PoolSteps steps = {
        .job_size = sizeof(PoolJob), .produce = count_out, .work = dawdle, .consume = count_in};
    Error error;
    for (unsigned threads = 1; threads <= 8; threads++) {
        Counting whole = {.jobs = 500, .fails_at = 500}, failing = {.jobs = 500, .fails_at = 77},
                 stopped = {.jobs = 500, .fails_at = 41, .stops_at = 40};
        CHECK(pool_run(&steps, &whole, threads, &error) && whole.consumed == 500);
        CHECK(!pool_run(&steps, &failing, threads, &error) && failing.consumed == 78);
        CHECK_TEXT(slice_of(error.message), "77");
        CHECK(pool_run(&steps, &stopped, threads, &error) && stopped.consumed == 40);
    }
}

static void the_ascii_start_ends_at_the_first_other_byte(void) {
    Buffer text = {0};
    for (size_t plain = 0; plain < 100; plain++) {
        text.size = 0;
        random_text(&text, plain, slice_of("a\x7f\n"));
        buffer_append_string(&text, "é and so on");
        for (size_t size = 0; size <= text.size; size++)
            CHECK(text_ascii_size((Slice){text.data, size}) == MIN(size, plain));
    }
    buffer_free(&text);
}

typedef struct {
    size_t fails_from;
    _Atomic unsigned runs[3000];
} Tally;

static bool tally_task(void *context, size_t index, unsigned worker, Error *error) {
    (void)worker;
    Tally *tally = context;
    tally->runs[index]++;
    return index < tally->fails_from || error_set(error, "%zu", index);
}

static void each_task_runs_once_and_the_first_failure_is_reported(void) {
    static const size_t counts[] = {0, 1, 2, 3000};
    Error error;
    for (unsigned threads = 1; threads <= 4; threads++) {
        for (size_t k = 0; k < COUNT_OF(counts); k++) {
            Tally tally = {.fails_from = SIZE_MAX};
            CHECK_OK(pool_for_each(tally_task, counts[k], &tally, threads, &error));
            for (size_t i = 0; i < COUNT_OF(tally.runs); i++)
                CHECK(tally.runs[i] == (i < counts[k] ? 1 : 0));
        }
        CHECK(!pool_for_each(tally_task, 3000, &(Tally){.fails_from = 77}, threads, &error));
        CHECK_TEXT(slice_of(error.message), "77");
    }
}

typedef struct {
    Lobby lobby;
    unsigned threads;
    pthread_t guest;
    _Atomic unsigned runs[50], by_guest;
} Party;

/* The host's tasks last until the guest has had one, if there is room for it. */
static bool party_task(void *context, size_t index, unsigned worker, Error *error) {
    (void)error;
    Party *party = context;
    bool is_guest = pthread_equal(pthread_self(), party->guest);
    CHECK(is_guest == (party->threads > 1 && worker == party->threads - 1));
    party->by_guest += is_guest;
    while (party->threads > 1 && !party->by_guest)
        sched_yield();
    party->runs[index]++;
    return true;
}

static bool host_party(void *context, Error *error) {
    Party *party = context;
    bool done = true;
    for (int round = 0; done && round < 20; round++)
        done = lobby_for_each(&party->lobby, party_task, COUNT_OF(party->runs), party, party->threads, error);
    lobby_set_open(&party->lobby, false);
    return done;
}

static void a_guest_takes_the_last_threads_place(void) {
    Error error;
    for (unsigned threads = 1; threads <= 4; threads++) {
        Party party = {LOBBY_INITIALIZER, threads, .guest = pthread_self()};
        Errand errand = {0};
        lobby_set_open(&party.lobby, true);
        CHECK(errand_try_start(&errand, host_party, &party));
        lobby_help(&party.lobby);
        CHECK_OK(errand_finish(&errand, &error));
        for (size_t i = 0; i < COUNT_OF(party.runs); i++)
            CHECK(party.runs[i] == 20);
    }
}

static void a_stash_gives_back_any_part_of_what_it_took(void) {
    static const size_t longest[] = {2, 100, 60 * KIB, 400 * KIB};
    Buffer all = {0}, fetched = {0};
    Stash stash = {0};
    Error error;
    random_text(&all, MIB, (Slice){0});
    for (int round = 0; round < 20; round++) {
        while (stash.size < all.size) {
            size_t size = random_below(longest[random_below(COUNT_OF(longest))]);
            CHECK_OK(stash_add(&stash, (Slice){all.data + stash.size, MIN(size, all.size - stash.size)}, &error));
            size_t start = random_below(stash.size + 1);
            size_t end = random_below(2) ? stash.size : start + random_below(stash.size - start + 1);
            fetched.size = 0;
            buffer_append_byte(&fetched, '>');
            CHECK_OK(stash_fetch(&stash, start, end - start, &fetched, &error));
            CHECK(fetched.data[0] == '>');
            CHECK(slice_equal(slice_from(buffer_slice(&fetched), 1), (Slice){all.data + start, end - start}));
        }
        stash_free(&stash);
    }
    buffer_free(&all);
    buffer_free(&fetched);
}

static void padded_texts_compare_and_hash_by_their_own_bytes_only(void) {
    enum { MOST = 130 };
    Buffer a = {0}, b = {0};
    for (int i = 0; i < 20000; i++) {
        size_t size = random_below(MOST), shift = random_below(8);
        a.size = b.size = 0;
        random_text(&a, size + PADDING, (Slice){0});
        random_text(&b, shift + size + PADDING, (Slice){0});
        uint8_t *copy = memcpy(b.data + shift, a.data, size);
        if (size && i % 2)
            copy[random_below(size)] ^= (uint8_t)(1 << random_below(8));
        bool same = memcmp(a.data, copy, size) == 0;
        CHECK(equal_blocks(a.data, copy, size) == same);
        CHECK(equal_padded(a.data, copy, size) == same);
        CHECK((hash_padded((Slice){a.data, size}) == hash_padded((Slice){copy, size})) == same);
    }
    buffer_free(&a);
    buffer_free(&b);
}

const Test tests[] = {TEST(the_ascii_start_ends_at_the_first_other_byte),
                      TEST(each_kernel_agrees_with_a_plain_loop),
                      TEST(the_pool_keeps_order_and_reports_the_first_failure),
                      TEST(each_task_runs_once_and_the_first_failure_is_reported),
                      TEST(a_guest_takes_the_last_threads_place),
                      TEST(a_stash_gives_back_any_part_of_what_it_took),
                      TEST(padded_texts_compare_and_hash_by_their_own_bytes_only),
                      {0}};
