/* Functions of dates and times. An instant's calendar is that of --tz. */
#include "colscan/function.h"

#include <math.h>

enum { MICROSECONDS = 1000000 };
/* As in DuckDB, months count from January 2000, and shorter spans from Monday, 2000-01-03. */
enum { BUCKET_ORIGIN_YEAR = 2000, BUCKET_ORIGIN_DAY = 10959 };

/* A moment on its wall clock. */
typedef struct {
    int64_t seconds;
    uint32_t nanoseconds;
    int32_t offset;
    const Zone *zone; /* NULL unless it is an instant */
} Wall;

static Wall wall_of(const Call *call, const Value *moment) {
    Wall wall = {.zone = moment->kind == KIND_TIMESTAMP ? call->evaluator->program->zone : NULL};
    value_split_seconds(moment, &wall.seconds, &wall.nanoseconds);
    wall.offset = zone_offset(wall.zone, wall.seconds);
    wall.seconds += wall.offset;
    return wall;
}

static Kind timestamp_kind(Kind moment) { return moment == KIND_DATE ? KIND_LOCAL_TIMESTAMP : moment; }

static bool give(const Call *call, Value value, Value *result) {
    *result = value;
    return value_in_range(value.kind, value.integer, value.scale) || function_overflow(call);
}

static int64_t month_start(int64_t months) {
    int64_t year = floor_divide(months, 12);
    return calendar_to_days((Date){year, (unsigned)(months - year * 12) + 1, 1});
}

/* The start of the span of `width` that holds the moment. */
static bool bucket_start(const Call *call, const Value *moment, Interval width, Value *result) {
    Wall wall = wall_of(call, moment);
    Kind kind = timestamp_kind(moment->kind);
    if (width.months) {
        Date date = calendar_from_days(floor_divide(wall.seconds, SECONDS_PER_DAY));
        int64_t since = (date.year - BUCKET_ORIGIN_YEAR) * 12 + date.month - 1;
        int64_t months = floor_divide(since, width.months) * width.months + BUCKET_ORIGIN_YEAR * 12;
        return give(call, value_counted(kind, zone_to_instant(wall.zone, month_start(months) * SECONDS_PER_DAY), 0),
                    result);
    }
    int64_t size = width.days * SECONDS_PER_DAY * MICROSECONDS + width.microseconds,
            origin = (int64_t)BUCKET_ORIGIN_DAY * SECONDS_PER_DAY;
    if (size % MICROSECONDS) {
        Int128 since = (Int128)(wall.seconds - origin) * MICROSECONDS + wall.nanoseconds / 1000;
        Int128 into_bucket = (since % size + size) % size;
        Int128 start = since - into_bucket + (Int128)(origin - wall.offset) * MICROSECONDS;
        return give(call, value_counted(kind, start, 6), result);
    }
    size /= MICROSECONDS;
    int64_t start = floor_divide(wall.seconds - origin, size) * size + origin;
    /* The two halves of a repeated hour stay apart. */
    return give(call, value_counted(kind, size <= 3600 ? start - wall.offset : zone_to_instant(wall.zone, start), 0),
                result);
}

static bool time_bucket(Call *call, Value *result) {
    return bucket_start(call, &call->args[1], call->expr->interval, result);
}

/* A window over a JSON log, whose time may be a count since 1970. */
static bool window(Call *call, Value *result) {
    Value time = call->args[1];
    if (!kind_is_moment(time.kind) &&
        !(coerce_text(call->evaluator, &call->args[1]) &&
          value_parse_log_time(call->args[1].text, call->evaluator->program->zone, &time)))
        return evaluator_reject(call->evaluator, call->expr->args[1], &call->args[1],
                                "is not a time; give splitlines --time and --time-format");
    return bucket_start(call, &time, call->expr->interval, result);
}

/* Moves the interval, whose months are no value, from the argument into the call. */
static void take_interval(Expr *expr, Expr *arg) {
    expr->interval = arg->interval;
    arg->kind = EXPR_CONSTANT;
    arg->value = value_long(0);
}

static bool prepare_width(Program *program, Expr *expr, Error *error) {
    (void)program;
    Expr *arg = expr->args[0];
    Interval *width = &arg->interval;
    bool is_unit = expr->function->variant, known = arg->kind == EXPR_INTERVAL && !is_unit;
    if (arg->kind == EXPR_CONSTANT && arg->value.kind == KIND_STRING) {
        Buffer text = {0};
        buffer_printf(&text, "%s%.*s", is_unit ? "1" : "", SLICE_ARGS(arg->value.text));
        known = interval_parse(buffer_slice(&text), width);
        buffer_free(&text);
    }
    if (!known && is_unit)
        return error_usage(error, "the unit is one of 'year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', "
                                  "'second' and 'millisecond'");
    if (!known || MIN(MIN(width->months, width->days), width->microseconds) < 0 ||
        !width->months == !(width->days || width->microseconds))
        return error_usage(error, "the width must be a positive span such as '5m', '1 day' or '1 month'");
    take_interval(expr, arg);
    return true;
}

static Field infer_timestamp(const Binding *binding, const Expr *expr, Arena *arena) {
    (void)arena;
    bool width_is_first = expr->function->prepare == prepare_width;
    Kind kind = function_argument_type(binding, expr, width_is_first ? 1 : 0)->kind;
    return function_plain_type(kind_is_moment(kind) ? timestamp_kind(kind) : KIND_TIMESTAMP);
}

static bool prepare_shift(Program *program, Expr *expr, Error *error) {
    (void)program, (void)error;
    take_interval(expr, expr->args[1]);
    return true;
}

/* Months and days move the wall clock; the rest moves the instant. */
static bool shift(Call *call, Value *result) {
    Interval by = call->expr->interval;
    const Value *moment = &call->args[0];
    Wall wall = wall_of(call, moment);
    int64_t sign = call->variant, day = floor_divide(wall.seconds, SECONDS_PER_DAY),
            clock = wall.seconds - day * SECONDS_PER_DAY;
    if (by.months) {
        Date date = calendar_from_days(day);
        int64_t months = date.year * 12 + date.month - 1 + sign * by.months;
        day = MIN(month_start(months) + date.day, month_start(months + 1)) - 1;
    }
    int64_t seconds = (day + sign * by.days) * SECONDS_PER_DAY + clock;
    seconds = by.months || by.days ? zone_to_instant(wall.zone, seconds) : seconds - wall.offset;
    unsigned scale = MAX(moment->scale, by.microseconds % MICROSECONDS ? 6 : 0);
    Value shifted = value_from_seconds(timestamp_kind(moment->kind), seconds, wall.nanoseconds, scale);
    shifted.integer += (Int128)sign * by.microseconds * number_powers[scale] / MICROSECONDS;
    return give(call, shifted, result);
}

bool time_arithmetic(Call *call, Value *result) {
    Value *args = call->args;
    Expr *const *exprs = call->expr->args;
    bool adds = call->variant == '+';
    int moment = kind_is_moment(args[0].kind) ? 0 : 1, other = 1 - moment;
    Value days = args[other];
    bool moves_date = args[moment].kind == KIND_DATE && (adds || moment == 0);
    if (moves_date &&
        (kind_is_integer(days.kind) || (kind_is_text(days.kind) && value_parse_number(args[other].text, &days)))) {
        if (!coerce_integer(call->evaluator, exprs[other], &days))
            return false;
        Int128 day = args[moment].integer + (adds ? days.integer : -days.integer);
        return give(call, value_counted(KIND_DATE, day, 0), result);
    }
    if (adds || kind_is_number(args[other].kind))
        return error_usage(call->evaluator->error,
                           "%.*s: a time moves by an interval, as in time + interval '5 minutes'",
                           SLICE_ARGS(call->expr->source));
    if (!coerce_moment(call->evaluator, exprs[other], &args[other]))
        return false;
    if (args[0].kind == KIND_DATE && args[1].kind == KIND_DATE)
        return give(call, value_counted(KIND_LONG, args[0].integer - args[1].integer, 0), result);
    const Zone *zone =
        args[0].kind == KIND_TIMESTAMP || args[1].kind == KIND_TIMESTAMP ? call->evaluator->program->zone : NULL;
    Value a = value_to_instant(&args[0], zone), b = value_to_instant(&args[1], zone);
    unsigned scale = MAX(a.scale, b.scale);
    Int128 difference = a.integer * number_powers[scale - a.scale] - b.integer * number_powers[scale - b.scale];
    return give(call, value_counted(KIND_DECIMAL, difference, scale), result);
}

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, WEEKDAY };

static bool part(Call *call, Value *result) {
    if (call->args[0].kind != KIND_TIME && !coerce_moment(call->evaluator, call->expr->args[0], &call->args[0]))
        return false;
    int64_t seconds = wall_of(call, &call->args[0]).seconds, day = floor_divide(seconds, SECONDS_PER_DAY),
            clock = seconds - day * SECONDS_PER_DAY;
    Date date = call->variant <= DAY ? calendar_from_days(day) : (Date){0};
    const int64_t parts[] = {date.year,  date.month,           date.day, clock / 3600, clock / 60 % 60,
                             clock % 60, calendar_weekday(day)};
    *result = value_long(parts[call->variant]);
    return true;
}

/* The difference of two times is seconds already, and passes through. */
static bool epoch(Call *call, Value *result) {
    Value value = call->args[0];
    if (!kind_is_number(value.kind) && value.kind != KIND_TIME &&
        !coerce_moment(call->evaluator, call->expr->args[0], &value))
        return false;
    *result = value_double(value.kind == KIND_DATE ? (double)value.integer * SECONDS_PER_DAY : value_to_double(&value));
    return true;
}

static bool to_timestamp(Call *call, Value *result) {
    Value seconds = call->args[0];
    if (kind_is_real(seconds.kind) || seconds.wide) {
        double real = value_to_double(&seconds);
        if (!(fabs(real) < 1e15))
            return function_overflow(call);
        seconds = value_counted(KIND_TIMESTAMP, (Int128)nearbyint(real * MICROSECONDS), 6);
    }
    *result = seconds;
    result->kind = KIND_TIMESTAMP;
    return value_rescale(result, MIN(seconds.scale, TIME_MAX_SCALE)) || function_overflow(call);
}

static bool now(Call *call, Value *result) {
    return give(call, value_counted(KIND_TIMESTAMP, call->evaluator->program->now, 6), result);
}

static bool prepare_reading(Program *program, Expr *expr, Error *error) {
    (void)program;
    Slice format;
    return function_literal(expr, 1, &format, error) && time_format_check(format, true, error);
}

static bool read_time(Call *call, Value *result) {
    WrittenTime time;
    if (!time_format_read(call->args[1].text, call->args[0].text, 1900, &time))
        return call->variant || evaluator_reject(call->evaluator, call->expr->args[0], &call->args[0],
                                                 "does not fit the format; try_strptime makes such values null");
    *result = value_from_written(&time, KIND_TIMESTAMP, call->evaluator->program->zone);
    return true;
}

/* DuckDB takes the format in either place. */
static bool prepare_writing(Program *program, Expr *expr, Error *error) {
    (void)program;
    Slice format;
    if (expr->args[1]->kind != EXPR_CONSTANT) {
        Expr *first = expr->args[0];
        expr->args[0] = expr->args[1];
        expr->args[1] = first;
    }
    return function_literal(expr, 1, &format, error) && time_format_check(format, false, error);
}

static bool write_time(Call *call, Value *result) {
    Wall wall = wall_of(call, &call->args[0]);
    call->evaluator->text.size = 0;
    time_format_write(&call->evaluator->text, call->args[1].text, wall.seconds, wall.nanoseconds, wall.offset);
    return evaluator_take_text(call->evaluator, result);
}

const Function time_functions[] = {
    {"date_trunc", 2, 2, "*t", time_bucket, .variant = true, .infer = infer_timestamp, .prepare = prepare_width},
    {"time_bucket", 2, 2, "*t", time_bucket, .infer = infer_timestamp, .prepare = prepare_width},
    {"--window", 2, 2, "*", window, .infer = infer_timestamp, .prepare = prepare_width},
    {"+interval", 2, 2, "t*", shift, .variant = 1, .infer = infer_timestamp, .prepare = prepare_shift},
    {"-interval", 2, 2, "t*", shift, .variant = -1, .infer = infer_timestamp, .prepare = prepare_shift},
    {"year", 1, 1, "*", part, KIND_LONG, .variant = YEAR},
    {"month", 1, 1, "*", part, KIND_LONG, .variant = MONTH},
    {"day", 1, 1, "*", part, KIND_LONG, .variant = DAY},
    {"hour", 1, 1, "*", part, KIND_LONG, .variant = HOUR},
    {"minute", 1, 1, "*", part, KIND_LONG, .variant = MINUTE},
    {"second", 1, 1, "*", part, KIND_LONG, .variant = SECOND},
    {"dayofweek", 1, 1, "*", part, KIND_LONG, .variant = WEEKDAY},
    {"epoch", 1, 1, "*", epoch, .result = KIND_DOUBLE},
    {"to_timestamp", 1, 1, "n", to_timestamp, .result = KIND_TIMESTAMP},
    {"now", 0, 0, "*", now, .result = KIND_TIMESTAMP},
    {"strptime", 2, 2, "s", read_time, KIND_TIMESTAMP, .prepare = prepare_reading},
    {"try_strptime", 2, 2, "s", read_time, KIND_TIMESTAMP, true, .prepare = prepare_reading},
    {"strftime", 2, 2, "ts", write_time, KIND_STRING, .prepare = prepare_writing},
    {0},
};
