# Usage: awk -v records=N -v seed=N -f census.awk
# Makes up records with the columns of UCI's Adult. About half earn over 50K, by a rule with some noise in it.

function between(low, high) { return low + int(rand() * (high - low + 1)) }

function any(name, count) { return name "-" between(1, count) }

BEGIN {
    srand(seed)
    OFS = ", "
    for (i = 0; i < records; i++) {
        age = between(18, 70)
        schooling = between(1, 16)
        occupation = between(1, 12)
        hours = between(20, 60)
        gain = rand() < 0.1 ? 1000 * between(1, 9) : 0
        score = (age - 44) / 26 + (schooling - 8.5) / 5 + (hours - 40) / 20 + (occupation % 2 ? 1 : -1) + gain / 5000
        print age, any("employer", 6), between(20000, 500000), "school-" schooling, schooling, any("status", 5),
              "occupation-" occupation, any("household", 6), any("group", 5), any("sex", 2), gain, 0, hours,
              any("country", 20), (score + 2 * rand() - 1 > 0 ? ">50K" : "<=50K")
    }
}
